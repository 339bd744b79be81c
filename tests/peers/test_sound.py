"""Front ends against the real ones' features, and streaming files in LiteRT and TFLite Micro."""

import importlib.util
import os
import subprocess

import numpy as np
import soundfile
from peers import MODELS, SHARED, PeerTest, hone, litert, needs_shared

WAKE_WORD = MODELS / "audio_wakeword_streaming_int8.tflite"
WORDS = SHARED / "data/words"


def reference(model):
    return np.load(SHARED / f"features/audio_{model}_int8.npz")


def stream(interpreter, calls):
    """The real outputs of one call after another."""
    given, made = interpreter.get_input_details()[0], interpreter.get_output_details()[0]
    scale, zero = given["quantization"]
    outputs = []
    for call in np.round(calls / scale) + zero if scale else calls:
        interpreter.set_tensor(given["index"], call[None].astype(given["dtype"]))
        interpreter.invoke()
        outputs.append(interpreter.get_tensor(made["index"]).astype("f4").ravel())
    scale, zero = made["quantization"]
    return (np.stack(outputs) - zero) * (scale or 1)


class Sound(PeerTest):
    def features(self, model, waveforms, *flags):
        folder = self.folder / f"clips {len(list(self.folder.iterdir()))}"
        folder.mkdir()
        for index, waveform in enumerate(waveforms):
            soundfile.write(folder / f"{index}.wav", waveform, 16000)
        hone("features", model, "--data", folder, "-o", self.folder / "features.npy", *flags)
        return np.load(self.folder / "features.npy")

    def float_model(self, shape):
        hone("new", "mlp", "--input", shape, "--outputs", 2, "-o", self.folder / "float.tflite")
        return self.folder / "float.tflite"

    @needs_shared
    def test_features_are_those_of_the_real_front_ends(self):
        for name, tolerance in (("kws_dscnn", 0.01), ("micro_speech", 0), ("wakeword_streaming", 0)):
            wanted = reference(name)
            found = self.features(MODELS / f"audio_{name}_int8.tflite", wanted["waveform"])
            np.testing.assert_allclose(found.ravel(), wanted["features"].ravel(), atol=tolerance, rtol=0)
        for name, shape in (("micro_speech", "49x40"), ("wakeword_streaming", "98x40")):
            found = self.features(self.float_model(shape), reference(name)["waveform"], "--front-end", "micro")
            np.testing.assert_array_equal(np.round(found * 25.6), reference(name)["raw"])
        found = self.features(self.float_model("96x64"), reference("yamnet")["waveform"])
        np.testing.assert_allclose(found[::2], reference("yamnet")["log_mel"], atol=0.01)

    def test_each_parameter_changes_the_features(self):
        model = self.float_model("520")
        noise = [np.random.default_rng(0).uniform(-0.3, 0.3, 8000)]
        usual = self.features(model, noise)
        flags = (
            "front-end=log-mel sample-rate=8000 frame-ms=25 hop-ms=15 bands=30 band-range=300,3000 coefficients=10"
        )
        for flag in f"{flags} log-offset=1 spectrum=power peak-normalize=no clip-place=start".split():
            self.assertGreater(np.abs(self.features(model, noise, f"--{flag}") - usual).max(), 0.1, flag)

    @needs_shared
    def test_every_format_gets_the_answer_of_its_original(self):
        for model, clips, count in (
            ("kws_dscnn", "words/test/*/*_0.flac", 20),
            ("yamnet", "sounds/test/*/*.ogg", 4),
        ):
            files = sorted((SHARED / "data").glob(clips))
            answers = {}
            for kind in ("16k.wav", "PCM_24.wav", "FLOAT.wav", "PCM_16.flac", "VORBIS.ogg", "MPEG_LAYER_III.mp3"):
                (self.folder / model / kind).mkdir(parents=True)
                for index, file in enumerate(files[:: len(files) // count]):
                    samples, rate = soundfile.read(file)
                    spectrum, seconds = np.fft.rfft(samples * 0.5), len(samples) / rate
                    wanted = 16000 if kind == "16k.wav" else 44100
                    samples = np.fft.irfft(spectrum, round(seconds * wanted)) * wanted / rate
                    subtype, extension = kind.split(".")
                    saved = self.folder / model / kind / f"{index}.{extension}"
                    if wanted == 16000:
                        soundfile.write(saved, samples, wanted)
                    else:
                        soundfile.write(saved, np.outer(samples, [1.2, 0.8]), wanted, subtype)
                data = ["--data", self.folder / model / kind, "-o", self.folder / "y.npy"]
                hone("predict", MODELS / f"audio_{model}_int8.tflite", *data)
                answers[kind] = np.load(self.folder / "y.npy")
            # A tie between two classes may fall either way.
            best, second = np.sort(answers["16k.wav"])[:, :-3:-1].T
            clear = best - second > 0.2
            self.assertGreaterEqual(clear.sum(), count / 4)
            for kind, found in answers.items():
                np.testing.assert_array_equal(found[clear].argmax(1), answers["16k.wav"][clear].argmax(1), kind)

    def test_a_float_stream_with_first_values_runs_as_in_litert(self):
        subprocess.run([os.environ["WRITE_CASES"], self.folder, "sounds"], check=True)
        flags = ["--data", self.folder / "clips", "--positive", "up", "--epochs", 3, "--val-split", 0]
        hone("train", self.folder / "streaming.tflite", *flags, "-o", self.folder / "tuned.tflite")
        calls = np.random.default_rng(0).uniform(0, 26, (40, 4, 40)).astype("f4")
        for file in (self.folder / "streaming.tflite", self.folder / "tuned.tflite"):
            np.testing.assert_allclose(self.predict(file, calls), stream(litert(file), calls), atol=1e-5)

    @needs_shared
    def test_a_tuned_wake_word_streams_as_in_litert_and_micro(self):
        tuned = self.folder / "tuned.tflite"
        flags = ["--data", WORDS / "train", "--positive", "seven", "--epochs", 10, "--val-split", 0]
        hone("train", WAKE_WORD, *flags, "-o", tuned)
        ports = [
            litert(file).get_input_details() + litert(file).get_output_details() for file in (WAKE_WORD, tuned)
        ]
        for before, after in zip(*ports, strict=True):
            self.assertEqual((before["dtype"], before["quantization"]), (after["dtype"], after["quantization"]))
        words = [soundfile.read(file)[0].repeat(2) for file in sorted(WORDS.glob("train/*/*_lucas_0.flac"))]
        calls = self.features(tuned, [np.concatenate([np.pad(word, 16000) for word in words])])
        own = self.predict(tuned, calls)
        self.assertGreater(own.max(), 0.5)
        self.assertLess(np.abs(own - stream(litert(tuned, reference=True), calls)).max(), 1.01 / 256)
        if not importlib.util.find_spec("tflite_micro"):
            return
        from tflite_micro import runtime

        micro = runtime.Interpreter.from_file(str(tuned), arena_size=200_000)
        scale, zero = ports[0][0]["quantization"]
        for call, wanted in zip(calls, own, strict=True):
            micro.set_input((np.round(call[None] / scale) + zero).astype("i1"), 0)
            micro.invoke()
            self.assertLess(abs(micro.get_output(0).item() / 256 - wanted.item()), 1.01 / 256)

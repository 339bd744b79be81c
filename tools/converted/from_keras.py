"""Writes the Keras files of tests/peers/converted. See the README there."""

import multiprocessing
import pathlib
import sys
from typing import Any

import keras
import keras_models
import numpy as np
import tensorflow as tf

ROOT = pathlib.Path(__file__).resolve().parents[2]
FOLDER = ROOT / "tests/peers/converted"
STEPPED = ["lstm", "gru", "simple_rnn", "stacked", "sequences", "bidirectional", "masked", "masked_sequences"]
STEPPED += ["conv_lstm", "branch", "conv_3d", "conv_3d_transposed"]


def samples(model: Any, count: int) -> Any:
    """Sequences end in padding of different lengths."""
    random = np.random.default_rng(0)
    shape = (count, *model.input_shape[1:])
    words = model.inputs[0].dtype == "int32"
    x = random.integers(1, 20, shape, "i4") if words else random.normal(size=shape).astype("f2").astype("f4")
    for index in range(count if words or shape[1:] == keras_models.SERIES else 0):
        x[index, shape[1] - index % 4 :] = 0
    return x


def convert(model: Any, calibration: Any = None) -> bytes:
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    if calibration is not None:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: ([sample[None]] for sample in calibration)
    return bytes(converter.convert())


def take_step(model: Any, x: Any, y: Any) -> None:
    """One of plain gradient descent on the mean cross-entropy, at a rate of 1."""
    with tf.GradientTape() as tape:
        logits = tf.concat([model(sample[None]) for sample in x], 0)
        loss = tf.reduce_mean(keras.losses.sparse_categorical_crossentropy(y, logits, from_logits=True))
    for weights, gradient in zip(
        model.trainable_weights, tape.gradient(loss, model.trainable_weights), strict=True
    ):
        weights.assign_sub(tf.convert_to_tensor(gradient))


def write(names: list[str]) -> None:
    models = keras_models.models()
    for name in names:
        model = models[name]
        x = samples(model, 12)
        y = np.arange(len(x)) % 3
        np.savez_compressed(FOLDER / f"{name}.npz", x=x.astype("f2") if x.dtype == "f4" else x, y=y)
        plain = convert(model)
        weights = model.get_weights()
        if name in STEPPED:
            take_step(model, x, y)
            (FOLDER / f"{name}.stepped.tflite").write_bytes(convert(model))
            model.set_weights(weights)
        (FOLDER / f"{name}.tflite").write_bytes(plain)
        (FOLDER / f"{name}.int8.tflite").write_bytes(convert(model, x))


if __name__ == "__main__":
    waiting = sys.argv[1:] or list(keras_models.bodies())
    # The converter crashes while it calibrates some loops. Those models get no int8 file.
    while waiting:
        for name in waiting:
            (FOLDER / f"{name}.tflite").unlink(missing_ok=True)
        process = multiprocessing.get_context("spawn").Process(target=write, args=(waiting,))
        process.start()
        process.join()
        left = [name for name in waiting if not (FOLDER / f"{name}.tflite").exists()]
        assert len(left) < len(waiting), f"{left[0]} does not convert"
        waiting = left

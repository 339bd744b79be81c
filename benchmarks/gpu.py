"""Measures a training step on a GPU, beside Hone's processor and PyTorch on the same GPU.

usage: ./dev bench gpu [DEVICE]

DEVICE is as --device takes it; by default the first GPU. PyTorch is measured if it finds a GPU of its own, and the
models are those of the folder `shared` beside the repository.
"""

import importlib
import statistics
import sys
import time

import torch
from speed import SHARED, TRAINED, header, hone, path, row

BATCH = 32
SECONDS = 1


def torch_ms(model: str, device: str = "cuda") -> float:
    """In float32 throughout, as Hone computes, and with cuDNN's fastest kernels."""
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    torch.set_default_device(device)
    sys.path.insert(0, str(SHARED / "reference"))
    step = importlib.import_module("peer_speed").torch_step(path(model), BATCH, 2, compiled=False)
    times: list[float] = []
    while len(times) < 10 or sum(times[5:]) < SECONDS:
        start = time.perf_counter()
        step()
        torch.get_device_module(device).synchronize()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[5:])


def main(device: str) -> None:
    header("Model", "Two cores ms", "Device ms", "Speed-up", "Share of MACs", "PyTorch ms", "Share of its speed")
    for model in TRAINED:
        cpu, own = (
            hone("bench", path(model), "--batch", BATCH, "--threads", 2, "--seconds", SECONDS, "--device", one)
            for one in ("cpu", device)
        )
        peer = torch_ms(model) if torch.cuda.is_available() else None
        against = (peer, peer / own["step_ms"]) if peer else ("no GPU", "")
        row(
            f"`{model}`",
            cpu["step_ms"],
            own["step_ms"],
            cpu["step_ms"] / own["step_ms"],
            own["device_share"],
            *against,
        )
    name = next(one["name"] for one in hone("devices")["devices"] if one["id"] == own["device"])
    print(f"\nHone ran on {name}" + (f", and PyTorch on {torch.cuda.get_device_name()}." if peer else "."))


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "opencl")

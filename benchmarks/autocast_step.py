"""The reference's PyTorch step under bfloat16 autocast.

usage: autocast_step.py MODEL BATCH
"""

import pathlib
import runpy
import sys

import torch

REFERENCE = pathlib.Path(__file__).resolve().parents[2] / "shared/reference"

if __name__ == "__main__":
    sys.path.insert(0, str(REFERENCE))
    sys.argv.insert(1, "torch")
    # The weights change with every step, so their rounded copies must not be kept.
    with torch.autocast("cpu", torch.bfloat16, cache_enabled=False):
        runpy.run_path(str(REFERENCE / "peer_speed.py"), run_name="__main__")

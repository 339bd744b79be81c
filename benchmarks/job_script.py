"""What a competent PyTorch script does for a job of job.py. Prints its times and its test accuracy as JSON.

usage: job_script.py MODEL PHOTOS OUTPUT SAMPLES EPOCHS LAST_EPOCHS LOW

It trains on SAMPLES of PHOTOS/train, and validates on the rest after each epoch. EPOCHS have batch norm, and
LAST_EPOCHS its statistics fixed. Pixels go from LOW to 1. It saves the weights, and is spared converting them.
"""

import json
import pathlib
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import nn
from torch.nn import functional

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[2] / "shared/reference"))
from peer_speed import keep_freed_memory
from tflite_file import ModelFile

BATCH = 32


class Layer(nn.Module):  # type: ignore[misc]
    """One of the file's convolutions, with its activation, and the rounding of an 8-bit output."""

    def __init__(self, file: Any, op: Any) -> None:
        super().__init__()
        options = op.builtinOptions
        self.depthwise = file.op_name(op) != "CONV_2D"
        filters = torch.tensor(file.constant(int(op.inputs[1])), dtype=torch.float32)
        filters = filters.permute((3, 0, 1, 2) if self.depthwise else (0, 3, 1, 2))
        self.filters = nn.Parameter(filters.contiguous(memory_format=torch.channels_last))
        self.bias = nn.Parameter(torch.tensor(file.constant(int(op.inputs[2])), dtype=torch.float32))
        self.stride, self.same = options.strideH, options.padding == 0
        self.clamps = options.fusedActivationFunction != 0
        grid = file.graph.tensors[int(op.outputs[0])].quantization
        self.grid = None if grid is None or grid.scale is None else (float(grid.scale[0]), int(grid.zeroPoint[0]))
        self.norm: Any = None
        self.restores = False

    def convolve(self, x: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
        padding = self.filters.shape[2] // 2 if self.same else 0
        if padding and self.stride == 2 and x.shape[2] % 2 == 0:
            x, padding = functional.pad(x, [0, 1, 0, 1]), 0
        return functional.conv2d(
            x, self.filters, bias, self.stride, padding, 1, x.shape[1] if self.depthwise else 1
        )

    def restore_norm(self, x: torch.Tensor) -> None:
        length = self.filters.flatten(1).norm(dim=1).clamp_min(1e-12)
        self.filters /= length[:, None, None, None]
        variance, mean = torch.var_mean(self.convolve(x, None), (0, 2, 3))
        self.norm = nn.BatchNorm2d(len(length), eps=1e-3).eval()
        self.norm.running_mean, self.norm.running_var = mean, variance
        self.norm.weight.copy_(length * (variance + 1e-3).sqrt())
        self.norm.bias.copy_(length * mean + self.bias)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if self.restores and not self.norm:
            self.restore_norm(x)
        y = self.norm(self.convolve(x, None)) if self.norm else self.convolve(x, self.bias)
        y = functional.relu6(y, inplace=True) if self.clamps else y
        return torch.fake_quantize_per_tensor_affine(y, *self.grid, -128, 127) if self.grid else y


class Backbone(nn.Module):  # type: ignore[misc]
    """The file's graph up to its pooling."""

    def __init__(self, file: Any) -> None:
        super().__init__()
        names = [file.op_name(op) for op in file.ops]
        end = next(index for index, name in enumerate(names) if name in ("MEAN", "AVERAGE_POOL_2D"))
        self.file, self.steps = file, list(zip(names[:end], file.ops, strict=False))
        self.layers = nn.ModuleDict(
            {str(op.outputs[0]): Layer(file, op) for name, op in self.steps if "CONV" in name}
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        values = {int(self.file.graph.inputs[0]): x}
        for name, op in self.steps:
            x = values[int(op.inputs[0])]
            if name == "ADD":
                x = x + values[int(op.inputs[1])]
            elif name == "PAD":
                amounts = self.file.constant(int(op.inputs[1])).tolist()
                x = functional.pad(x, amounts[2] + amounts[1])
            else:
                x = self.layers[str(op.outputs[0])](x)
            values[int(op.outputs[0])] = x
        return x.mean((2, 3))


def read_photos(folder: pathlib.Path, side: int) -> tuple[torch.Tensor, torch.Tensor]:
    def read(path: pathlib.Path) -> Any:
        photo = Image.open(path)
        photo.draft("RGB", (side, side))
        return np.asarray(photo.convert("RGB").resize((side, side), Image.Resampling.BILINEAR))

    files = sorted(folder.glob("*/*.jpg"))
    with ThreadPoolExecutor(2) as pool:
        pixels = np.stack(list(pool.map(read, files)))
    classes = np.unique([file.parent.name for file in files], return_inverse=True)[1]
    return torch.from_numpy(pixels).permute(0, 3, 1, 2), torch.from_numpy(classes)


def augment(x: torch.Tensor) -> torch.Tensor:
    """A flip, a zoom, and a change of brightness and contrast, for the whole batch at once."""
    count = len(x)
    size = torch.empty(count, 1).uniform_(0.35, 1).sqrt()
    flip = torch.stack([torch.rand(count).round() * 2 - 1, torch.ones(count)], 1)
    shift = torch.empty(count, 2).uniform_(-1, 1) * (1 - size)
    grid = functional.affine_grid(torch.cat([torch.diag_embed(size * flip), shift[:, :, None]], 2), x.shape, False)
    x = functional.grid_sample(x.float(), grid, padding_mode="border", align_corners=False)
    level = x.mean((1, 2, 3), keepdim=True)
    contrast, brightness = torch.empty(2, count, 1, 1, 1).uniform_(0.8, 1.2)
    return torch.addcmul(level * (1 - contrast) * brightness, x, contrast * brightness).clamp_(0, 255)


def solve_head(features: torch.Tensor, classes: torch.Tensor) -> Any:
    head = nn.Linear(features.shape[1], int(classes.max()) + 1)
    solver = torch.optim.LBFGS(head.parameters(), max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        solver.zero_grad()
        value = functional.cross_entropy(head(features), classes) + 16 * head.weight.square().sum() / len(classes)
        value.backward()
        return value

    solver.step(loss)
    return head


def main(model: str, photos: str, output: str, samples: int, epochs: int, last_epochs: int, low: int) -> None:
    keep_freed_memory()
    torch.set_num_threads(2)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    times = [time.time()]
    file = ModelFile(model)
    side = file.shape(int(file.graph.inputs[0]))[1]
    x, y = read_photos(pathlib.Path(photos, "train"), side)
    train, validation = torch.randperm(len(x)).tensor_split([samples])
    times.append(time.time())
    backbone = Backbone(file).eval()

    def scaled(pixels: torch.Tensor) -> torch.Tensor:
        return (pixels * ((1 - low) / 255)).add_(low).contiguous(memory_format=torch.channels_last)

    def features(pixels: torch.Tensor) -> torch.Tensor:
        backbone.eval()
        with torch.no_grad():
            return torch.cat([backbone(scaled(part)) for part in pixels.split(8 if side > 200 else BATCH)])

    def accuracy(pixels: torch.Tensor, classes: torch.Tensor) -> float:
        return float((head(features(pixels)).argmax(1) == classes).float().mean())

    head = solve_head(features(x[train]), y[train])
    scores = [accuracy(x[validation], y[validation])]
    times.append(time.time())
    for layer in backbone.layers.values():
        layer.restores = epochs > 0
    if epochs > 0:
        with torch.no_grad():
            backbone(scaled(x[train[:128]]))
    steps = -(-samples // BATCH)
    for count, rate, normalizes in ((epochs, 3e-3, True), (last_epochs, 1e-5, False)):
        if count == 0:
            continue
        optimizer = torch.optim.Adam([*backbone.parameters(), *head.parameters()], rate, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimizer, rate, count * steps, pct_start=1 / 15, cycle_momentum=False
        )
        for _ in range(count):
            backbone.train(normalizes)
            for batch in train[torch.randperm(samples)].tensor_split(steps):
                optimizer.zero_grad()
                logits = head(backbone(scaled(augment(x[batch]))))
                functional.cross_entropy(logits, y[batch], label_smoothing=0.1).backward()
                optimizer.step()
                schedule.step()
            scores.append(accuracy(x[validation], y[validation]))
    times.append(time.time())
    torch.save([backbone.state_dict(), head.state_dict(), scores], output)
    times.append(time.time())
    print(json.dumps({"times": times, "accuracy": accuracy(*read_photos(pathlib.Path(photos, "test"), side))}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3], *map(int, sys.argv[4:]))

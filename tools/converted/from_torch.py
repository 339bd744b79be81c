"""Writes the PyTorch files of tests/peers/converted. See the README there."""

import pathlib
from typing import Any

import litert_torch
import numpy as np
import torch
from torch import nn

FOLDER = pathlib.Path(__file__).resolve().parents[2] / "tests/peers/converted"
PICTURE, SERIES, ROW = (3, 12, 12), (6, 8), (8,)


class First(nn.Module):  # type: ignore[misc]
    """The sequence that a recurrent layer gives, without its state."""

    def forward(self, results: Any) -> Any:
        return results[0]


def bodies() -> dict[str, tuple[tuple[int, ...], list[Any]]]:
    return {
        "cnn": (PICTURE, [nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(3, 2, 1)]),
        "mobile": (PICTURE, [nn.Conv2d(3, 6, 3, groups=3), nn.Hardswish(), nn.SiLU(), nn.AdaptiveAvgPool2d(2)]),
        "norms": (
            PICTURE,
            [nn.Conv2d(3, 8, 3, 2), nn.GroupNorm(2, 8), nn.GELU(), nn.InstanceNorm2d(8, affine=True)],
        ),
        "decoder": (PICTURE, [nn.Conv2d(3, 4, 4, 4), nn.ConvTranspose2d(4, 4, 2, 2), nn.PixelShuffle(2)]),
        "resized": (
            PICTURE,
            [nn.AvgPool2d(3, 3, 1), nn.Upsample(scale_factor=2), nn.Conv2d(3, 2, 3, 2), nn.PReLU()],
        ),
        "temporal": (SERIES, [nn.Conv1d(6, 8, 3, padding=1, padding_mode="reflect"), nn.ELU(), nn.MaxPool1d(2)]),
        "transformer": (SERIES, [nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)]),
        "lstm": (SERIES, [nn.LSTM(8, 6, batch_first=True, bidirectional=True), First()]),
        "gru": (SERIES, [nn.GRU(8, 6, batch_first=True), First()]),
        "rows": (ROW, [nn.Linear(8, 8), nn.RMSNorm(8), nn.Mish(), nn.Linear(8, 8), nn.LayerNorm(8), nn.Softplus()]),
    }


if __name__ == "__main__":
    torch.manual_seed(0)
    for name, (shape, layers) in bodies().items():
        x = torch.randn(12, *shape).half().float()
        body = nn.Sequential(*layers, nn.Flatten()).eval()
        model = nn.Sequential(body, nn.Linear(body(x).shape[1], 3)).eval()
        for weights in model.parameters():
            weights.data += 0.05 * torch.randn_like(weights)
        litert_torch.convert(model, (x[:1],)).export(str(FOLDER / f"torch_{name}.tflite"))
        np.savez_compressed(FOLDER / f"torch_{name}.npz", x=x.half().numpy(), y=np.arange(len(x)) % 3)

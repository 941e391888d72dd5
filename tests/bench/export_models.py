#!/usr/bin/env python3
"""Exports networks from PyTorch, and keeps an input and ONNX Runtime's first output beside each.

    export_models.py FOLDER [NAME...]

It needs torch, torchvision, timm, onnx, onnxscript and onnxruntime. tests/bench/models.py then checks them.
"""

import sys
from pathlib import Path
from typing import Any, Callable

import numpy as np
import onnxruntime
import timm
import torch
import torchvision
from onnxruntime import quantization
from torch import nn


def two_layers(inputs: int, outputs: int) -> Any:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1, padding_mode="reflect"),
        nn.InstanceNorm2d(outputs, affine=True),
        nn.LeakyReLU(0.1),
        nn.Conv2d(outputs, outputs, 3, padding=1),
        nn.GroupNorm(4, outputs),
        nn.SiLU(),
    )


class UNet(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList([two_layers(3, 16), two_layers(16, 32), two_layers(32, 64)])
        self.spread = nn.ConvTranspose2d(64, 32, 2, 2)
        self.up = nn.ModuleList([two_layers(64, 32), two_layers(48, 16)])
        self.head = nn.Conv2d(16, 2, 1)

    def forward(self, x: Any) -> Any:
        fine = self.down[0](x)
        middle = self.down[1](nn.functional.max_pool2d(fine, 2))
        x = self.down[2](nn.functional.max_pool2d(middle, 2))
        x = self.up[0](torch.cat([self.spread(x), middle], 1))
        x = nn.functional.interpolate(x, size=fine.shape[2:], mode="bilinear")
        return self.head(self.up[1](torch.cat([x, fine], 1))).softmax(1)


class Upscaler(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        layers = [
            layer for inputs in (3, 64, 64, 64) for layer in (nn.Conv2d(inputs, 64, 3, 1, 1), nn.PReLU(64))
        ]
        self.body = nn.Sequential(*layers, nn.Conv2d(64, 48, 3, 1, 1), nn.PixelShuffle(4))

    def forward(self, x: Any) -> Any:
        return self.body(x) + nn.functional.interpolate(x, scale_factor=4, mode="nearest")


NETWORKS: dict[str, Callable[[], Any]] = {
    "resnet18": torchvision.models.resnet18,
    "resnet50": torchvision.models.resnet50,
    "mobilenet_v2": torchvision.models.mobilenet_v2,
    "mobilenet_v3": torchvision.models.mobilenet_v3_large,
    "efficientnet": torchvision.models.efficientnet_b0,
    "shufflenet": torchvision.models.shufflenet_v2_x1_0,
    "convnext": lambda: timm.create_model("convnext_atto", ls_init_value=0.5),
    "vit": lambda: timm.create_model("vit_tiny_patch16_224"),
    "unet": UNet,
    "upscaler": Upscaler,
}


def settled(name: str, picture: Any) -> Any:
    """With random weights, and batch norms that have seen data, without which the signal would die out."""
    network = NETWORKS.get(name, lambda: timm.create_model(name))().train()
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1
    with torch.no_grad():
        network(torch.cat([picture, picture.flip(3), 0.5 * picture.flip(2), -picture]))
    return network.eval()


def keep_answer(model: Path, picture: Any) -> None:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model, options)
    np.savez(model.with_suffix(".npz"), input=picture, output=session.run(None, {"input": picture})[0])


class OnePicture(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, picture: Any) -> None:
        self.left = iter([{"input": picture}])

    def get_next(self) -> Any:
        return next(self.left, None)


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    picture = nn.functional.interpolate(torch.randn(1, 3, 28, 28), 224, mode="bicubic")
    for name in sys.argv[2:] or NETWORKS:
        network = settled(name, picture)
        old, new = folder / f"{name}_old.onnx", folder / f"{name}_new.onnx"
        torch.onnx.export(
            network,
            (picture,),
            old,
            input_names=["input"],
            dynamo=False,
            dynamic_axes={"input": {0: "batch"}},
        )
        torch.onnx.export(network, (picture,), new, input_names=["input"], dynamo=True, verbose=False)
        for model in (old, new):
            keep_answer(model, picture.numpy())
        if name == "resnet18":
            quantized = folder / f"{name}_qdq.onnx"
            quantization.quantize_static(old, quantized, OnePicture(picture.numpy()), per_channel=True)
            keep_answer(quantized, picture.numpy())


if __name__ == "__main__":
    main()

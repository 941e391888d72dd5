#!/usr/bin/env python3
"""Writes fixtures/resize.npz with the real OpenCV, Pillow, PyTorch and torchvision."""
from pathlib import Path

import cv2
import numpy as np
import PIL
import torch
from PIL import Image
from torchvision import transforms

from resize_cases import CASES, noise, sampled


def with_opencv(method):
    return lambda image, size: cv2.resize(image, size[::-1], interpolation=method)


def with_pillow(method):
    return lambda image, size: np.asarray(Image.fromarray(image).resize(size[::-1], method))


def with_torch(mode, antialias=False):
    def resize(image, size):
        planes = torch.from_numpy(image).permute(2, 0, 1)[None].float()
        result = torch.nn.functional.interpolate(planes, size, mode=mode, antialias=antialias)
        return result.round().clamp(0, 255).byte()[0].permute(1, 2, 0).numpy()
    return resize


PRESETS = {
    "opencv_nearest": with_opencv(cv2.INTER_NEAREST), "opencv_linear": with_opencv(cv2.INTER_LINEAR),
    "opencv_cubic": with_opencv(cv2.INTER_CUBIC), "opencv_area": with_opencv(cv2.INTER_AREA),
    "pillow_nearest": with_pillow(Image.NEAREST), "pillow_bilinear": with_pillow(Image.BILINEAR),
    "pillow_bicubic": with_pillow(Image.BICUBIC), "pillow_lanczos": with_pillow(Image.LANCZOS),
    "torch_bilinear": with_torch("bilinear"), "torch_bilinear_antialias": with_torch("bilinear", True),
    "torch_bicubic": with_torch("bicubic"), "torch_bicubic_antialias": with_torch("bicubic", True),
    "torch_area": with_torch("area"), "opencv_lanczos": with_opencv(cv2.INTER_LANCZOS4),
    "pillow_box": with_pillow(Image.BOX), "pillow_hamming": with_pillow(Image.HAMMING),
}


def main():
    arrays = {f"{preset} {index}": sampled(resize(noise(source), size))
              for preset, resize in PRESETS.items() for index, (source, size) in enumerate(CASES)}
    imagenet = transforms.Compose([transforms.Resize(256), transforms.CenterCrop(224), transforms.ToTensor(),
                                   transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])])
    arrays["imagenet"] = sampled(imagenet(Image.fromarray(noise((480, 640)))).permute(1, 2, 0).numpy())
    arrays["versions"] = f"OpenCV {cv2.__version__}, Pillow {PIL.__version__}, PyTorch {torch.__version__}"
    np.savez_compressed(Path(__file__).parent / "fixtures/resize.npz", **arrays)


if __name__ == "__main__":
    main()

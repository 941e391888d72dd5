"""What a call of the Python package costs, and ImageNet pre-processing beside torchvision's.

usage: PYTHONPATH=build/python python3 tests/bench/python_calls.py [DEVICE]
It needs PyTorch and torchvision.
"""

import statistics
import sys
import time

import numpy as np
import torch
from PIL import Image
from torchvision import transforms
from torchvision.transforms import v2

import tensorloupe as tl

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


def median_ms(call, repeats):
    samples = []
    for _ in range(repeats + 5):
        start = time.perf_counter()
        call()
        samples.append(1e3 * (time.perf_counter() - start))
    return statistics.median(samples[5:])


def photograph(size):
    return tl.Pipeline().resize(size=size).depth_convert("u8", rescale=True).run("@sample").copy()


def overheads(device):
    x = photograph((224, 224))
    for chain in (
        tl.Pipeline().normalize(preset="imagenet"),
        tl.Pipeline().gaussian_blur(sigma=2).normalize(preset="imagenet"),
    ):
        figures = tl.bench(x, chain, device, repeat=50)
        work = figures["kernel_ms"] + figures["upload_ms"] + figures["download_ms"]
        call = median_ms(lambda: chain.run(x, device), 2000)
        names = " + ".join(step["op"] for step in figures["steps"])
        print(f"{names}: {call:.3f} ms a call, {work:.3f} of kernels and transfers, {call - work:.3f} beyond")


def beside_torchvision(device):
    chain = tl.Pipeline().resize(short_side=256, preset="pillow_bilinear").crop(size=224)
    chain = chain.normalize(preset="imagenet", to="f32").transpose("chw")
    start = [v2.Resize(256, antialias=True), v2.CenterCrop(224)]
    on_tensors = v2.Compose([*start, v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, STD)])
    on_pillow = transforms.Compose([*start, transforms.ToTensor(), transforms.Normalize(MEAN, STD)])
    for size in ((375, 500), (1080, 1920), (3000, 4000)):
        x = photograph(size)
        tensor, image = torch.from_numpy(x).permute(2, 0, 1), Image.fromarray(x)
        np.testing.assert_allclose(chain.run(x, device), on_pillow(image), atol=1e-6)
        calls = (lambda: chain.run(x, device), lambda: on_tensors(tensor), lambda: on_pillow(image))
        ours, theirs, pillow = (median_ms(call, 100) for call in calls)
        print(f"{size}: {ours:.2f} ms; torchvision {theirs:.2f} on a tensor, {pillow:.2f} on Pillow's image")


if __name__ == "__main__":
    chosen = sys.argv[1] if len(sys.argv) > 1 else "cpu"
    overheads(chosen)
    beside_torchvision(chosen)

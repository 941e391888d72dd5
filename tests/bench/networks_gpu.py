#!/usr/bin/env python3
"""Times whole f16 networks on an NVIDIA GPU, beside PyTorch with cuDNN, both eager and in a CUDA graph."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Callable

import numpy as np
import torch
import torchvision
from torch import nn


def upscaler() -> Any:
    layers = [layer for inputs in [3] + 16 * [64] for layer in (nn.Conv2d(inputs, 64, 3, 1, 1), nn.PReLU(64))]
    for convolution in layers[::2]:
        nn.init.kaiming_normal_(convolution.weight, 0.25)
    return nn.Sequential(*layers, nn.Conv2d(64, 48, 3, 1, 1), nn.PixelShuffle(4))


# Each with the side of its input, and its batch sizes.
NETWORKS: dict[str, tuple[Callable[[], Any], int, list[int]]] = {
    "ResNet-18": (torchvision.models.resnet18, 224, [1, 32]),
    "ResNet-50": (torchvision.models.resnet50, 224, [1, 32]),
    "MobileNetV3-Large": (torchvision.models.mobilenet_v3_large, 224, [1, 32]),
    "Upscaler": (upscaler, 720, [1]),
}


def exported(network: Any, model: Path) -> Any:
    """With batch norms that have seen data, without which the signal would die out."""
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1
    pictures = torch.randn(4, 3, 224, 224)
    network(pictures)
    axes = {"input": {0: "batch", 2: "height", 3: "width"}}
    torch.onnx.export(
        network.eval(), (pictures,), model, input_names=["input"], dynamo=False, dynamic_axes=axes
    )
    return network


def call(program: Path, command: str, model: Path, source: Path, *more: str) -> Any:
    words = [
        str(source),
        "--layout",
        "nchw",
        "--step",
        f"model file={model} precision=f16",
        "--device",
        "gpu",
    ]
    return json.loads(subprocess.check_output([program, command, *words, "--json", *more]))


def our_output(program: Path, model: Path, source: Path) -> Any:
    output = source.with_suffix(".out.npy")
    call(program, "run", model, source, "-o", str(output), "--force")
    # This builds the programs that the timing needs.
    call(program, "bench", model, source, "--repeat", "1")
    return np.load(output)


def wall_ms(run: Callable[[], Any], repeats: int) -> float:
    times = []
    for _ in range(3 + repeats):
        start = time.perf_counter()
        run()
        torch.cuda.synchronize()
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times[3:])


def time_peer(network: Any, source: Path, ours: Any, repeats: int) -> tuple[float, float]:
    pictures = torch.as_tensor(np.load(source), device="cuda").contiguous(memory_format=torch.channels_last)
    network = network.to("cuda", torch.float32, memory_format=torch.channels_last)
    torch.backends.cudnn.benchmark = False
    expected = network(pictures.float()).cpu().numpy()
    torch.backends.cudnn.benchmark = True
    network = network.half()
    # Random weights magnify rounding errors, so the measure of ours is PyTorch's own in f16.
    our_error, its_error = (np.abs(each - expected).max() for each in (ours, network(pictures).cpu().numpy()))
    assert our_error <= 2 * its_error, f"{source.stem} is off by {our_error}, and PyTorch by {its_error}"
    eager = wall_ms(lambda: network(pictures), repeats)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        network(pictures)
    return eager, wall_ms(graph.replay, repeats)


def measure(options: argparse.Namespace, folder: Path) -> None:
    rows = []
    # Nothing is timed yet, so programs are built on all cores.
    with ThreadPoolExecutor() as pool:
        for name, (make, side, batches) in NETWORKS.items():
            model = folder / f"{name}.onnx"
            network = exported(make(), model)
            for batch in batches:
                source = folder / f"{name}_{batch}.npy"
                np.save(source, torch.randn(batch, 3, side, side).half().numpy())
                output = pool.submit(our_output, options.program, model, source)
                rows.append((f"{name} | {batch}×{side}²", network, model, source, output))
    print("| Network | Input | ms | Eager | CUDA graph |\n|---|---|---|---|---|")
    ratios = []
    for label, network, model, source, output in rows:
        eager, graph = time_peer(network, source, output.result(), options.repeat)
        ours = call(options.program, "bench", model, source, "--repeat", str(options.repeat))["devices"][0][
            "wall_ms"
        ]
        peers = " | ".join(f"{ms:.3g} (**{ms / ours:.2f}×**)" for ms in (eager, graph))
        print(f"| {label} | {ours:.3g} | {peers} |", flush=True)
        ratios.append(graph / ours)
    print(f"\nThe geometric mean is {statistics.geometric_mean(ratios):.2f}× the graph's speed.")
    print(
        f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, cuDNN {torch.backends.cudnn.version()}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=Path(__file__).parents[2] / "build/bin/tensorloupe")
    parser.add_argument("--repeat", type=int, default=15)
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the models and their inputs")
    options = parser.parse_args()
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    torch.backends.cudnn.allow_tf32 = False
    with tempfile.TemporaryDirectory() as folder:
        measure(options, options.keep or Path(folder))


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Measures the peak memory and the time of `tensorloupe run` as its input grows, and over a long batch."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

MIB = 2**20
# Each step with the bytes that it makes for each input byte.
CHAINS = {
    "lut, normalize, space_to_batch": [
        ("lut curve=gamma gamma=0.8", 1),
        ("normalize", 2),
        ("space_to_batch", 2),
    ],
    "six unfused steps": [
        ("gaussian_blur sigma=1", 1),
        ("depth_convert to=u16", 2),
        ("orient flip=horizontal", 2),
        ("median", 2),
        ("color", 2 / 3),
        ("normalize to=f32", 4 / 3),
    ],
}


def measure(options, *words):
    """The median seconds and peak MiB of some runs, after one that builds the programs."""
    command = [options.program, "run", *words, "--device", options.device, "--force"]
    seconds, peaks = [], []
    for _ in range(4):
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"failed: {command}")
        seconds.append(time.perf_counter() - start)
        peaks.append(usage.ru_maxrss / 1024)
    return statistics.median(seconds[1:]), statistics.median(peaks[1:])


def write_noise(path, height, width):
    """Row by row, since a child's peak starts at this process's own."""
    random = np.random.default_rng(0)
    with open(path, "wb") as file:
        header = {"descr": "|u1", "fortran_order": False, "shape": (height, width, 3)}
        np.lib.format.write_array_header_1_0(file, header)
        for _ in range(height):
            file.write(random.bytes(3 * width))


def scaling(options, folder):
    print("| Chain | Input, MiB | Seconds | Peak, MiB | Allowed, MiB |\n|---|---|---|---|---|")
    for name, chain in CHAINS.items():
        steps = [word for step, _ in chain for word in ("--step", step)]
        between = sorted(size for _, size in chain[:-1])[-2:]
        for height in (2000, 20000):
            write_noise(folder / "in.npy", height, 8000)
            size = height * 8000 * 3 / MIB
            seconds, peak = measure(options, folder / "in.npy", *steps, "-o", folder / "out.npy")
            allowed = size * (1 + chain[-1][1] + sum(between)) + 400
            print(f"| {name} | {size:.0f} | {seconds:.2f} | {peak:.0f} | {allowed:.0f} |", flush=True)


def batch(options, folder):
    (folder / "many").mkdir()
    for count in (100, 1000):
        for index in range(count):
            # Of many sizes, so that no buffer simply fits the next file.
            write_noise(folder / f"many/{index}.npy", 400 + index * 7 % 201, 600)
        steps = ["--step", "gaussian_blur sigma=1", "--step", "resize size=224,224"]
        seconds, peak = measure(options, folder / "many", *steps, "-o", folder / "out/{name}.npy")
        print(f"A batch of {count} files: {seconds:.1f} s, peak {peak:.0f} MiB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=Path(__file__).parents[2] / "build/bin/tensorloupe")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scaling(options, Path(folder))
        batch(options, Path(folder))


if __name__ == "__main__":
    main()

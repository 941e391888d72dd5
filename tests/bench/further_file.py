#!/usr/bin/env python3
"""Times what each further file adds to a batch through eight 256-channel layers on a tiny input."""
import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

LAYERS = 8
CHANNELS = 256
FEW, MANY = 10, 210


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=Path(__file__).parents[2] / "build/bin/tensorloupe")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    random = np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        chain = ["--device", options.device, "--layout", "hwc"]
        for layer in range(LAYERS):
            np.save(folder / f"w{layer}.npy", random.normal(0, 0.03, (CHANNELS, CHANNELS, 3, 3)).astype("f4"))
            chain += ["--step", f"conv2d weights={folder}/w{layer}.npy activation=relu"]

        def call(*words):
            return subprocess.run([options.program, *words, *chain], check=True, capture_output=True).stdout

        def batch_ms(files):
            start = time.perf_counter()
            call("run", *files, "-o", folder / "out/{name}.npy", "--force")
            return 1000 * (time.perf_counter() - start)

        for dtype, sizes in (("f4", 1), ("f2", 1), ("f4", MANY)):
            files = [folder / f"{index}.npy" for index in range(MANY)]
            for index, file in enumerate(files):
                shape = (5 + index % sizes // 15, 5 + index % sizes % 15, CHANNELS)
                np.save(file, random.normal(size=shape).astype(dtype))
            if sizes == 1:
                timed = json.loads(call("bench", files[0], "--json"))["devices"][0]
                kernels = f"kernels {timed['kernel_ms']:.3f} ms, wall clock {timed['wall_ms']:.3f} ms"
            else:
                done = json.loads(call("run", *files, "-o", folder / "out/{name}.npy", "--force", "--json"))
                times = [sum(stage["kernel_ms"] for stage in file["stages"]) for file in done["files"][FEW:]]
                kernels = f"kernels {statistics.mean(times):.3f} ms"
            further = statistics.median(batch_ms(files) - batch_ms(files[:FEW]) for _ in range(3))
            print(f"{np.dtype(dtype)}, {sizes} size(s): {further / (MANY - FEW):.3f} ms a file; {kernels}")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Runs the models that export_models.py wrote, and prints each error as a share of the output's range."""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--program", default=Path(__file__).parents[2] / "build/bin/tensorloupe")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--precision", default="f32")
    options = parser.parse_args()
    print("| Model | Error | Kernels, ms | The whole run, s |\n|---|---|---|---|")
    for model in options.models:
        answer = model.with_suffix(".npz")
        with tempfile.TemporaryDirectory() as folder:
            step = f"model file={model} precision={options.precision}"
            words = ["run", f"{answer}#input", "--step", step, "--device", options.device, "--json"]
            start = time.perf_counter()
            done = subprocess.run(
                [options.program, *words, "-o", f"{folder}/out.npy"], capture_output=True, text=True
            )
            seconds = time.perf_counter() - start
            if done.returncode != 0:
                print(f"| {model.stem} | {done.stderr.splitlines()[-1]} | | |", flush=True)
                continue
            expected = np.load(answer)["output"]
            error = np.abs(np.load(f"{folder}/out.npy") - expected).max() / np.ptp(expected)
        ms = sum(stage["kernel_ms"] for stage in json.loads(done.stdout)["files"][0]["stages"])
        print(f"| {model.stem} | {error:.1e} | {ms:.0f} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()

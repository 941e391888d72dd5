#!/usr/bin/env python3
"""Times the models that export_models.py wrote on a CPU, in turns with ONNX Runtime on the same cores."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime


def call(program: Path, command: str, model: Path, *more: str) -> Any:
    words = [f"{model.with_suffix('.npz')}#input", "--step", f"model file={model}", "--device", "cpu"]
    done = subprocess.run([program, command, *words, "--json", *more], capture_output=True, check=True)
    return json.loads(done.stdout)


def check(program: Path, model: Path) -> None:
    expected = np.load(model.with_suffix(".npz"))["output"]
    with tempfile.TemporaryDirectory() as folder:
        call(program, "run", model, "-o", f"{folder}/out.npy")
        np.testing.assert_allclose(np.load(f"{folder}/out.npy"), expected, atol=1e-4 * np.ptp(expected))


def time_peer(model: Path, repeats: int) -> float:
    # Its threads spin while a session lives, so none outlasts its turn.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    session = onnxruntime.InferenceSession(model, options)
    inputs = {"input": np.load(model.with_suffix(".npz"))["input"]}
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        session.run(None, inputs)
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--program", default=Path(__file__).parents[2] / "build/bin/tensorloupe")
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--repeat", type=int, default=11)
    options = parser.parse_args()
    print(f"| Network | ms | ONNX Runtime {onnxruntime.__version__} |\n|---|---|---|")
    ratios = []
    for model in options.models:
        check(options.program, model)
        turns = []
        for _ in range(options.turns):
            timed = call(options.program, "bench", model, "--repeat", str(options.repeat))
            turns.append((timed["devices"][0]["wall_ms"], time_peer(model, options.repeat)))
        ours, theirs = map(statistics.median, zip(*turns))
        ratios.append(theirs / ours)
        print(f"| {model.stem} | {ours:.3g} | {theirs:.3g} (**{ratios[-1]:.2f}×**) |", flush=True)
    print(f"\nThe geometric mean is {statistics.geometric_mean(ratios):.2f}×.")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Plants one to four random causes in dumps of pictures, and counts those that `explain` reproduces.

The first candidate's pipeline is run, and must come within 1.5 levels of the dump, or of the tensor that was
misread where it says how to read the file. A third of the dumps are explained from an empty chain.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

sys.path.append(str(Path(__file__).parents[1] / "app"))
from planted_causes import CAUSES, CHAIN, planted  # noqa: E402


def levels_off(
    options: argparse.Namespace, picture: Path, best: Any, recipe: Any, right: Any, folder: Path
) -> float:
    (folder / "best.json").write_text(json.dumps(best["pipeline"]))
    words = ["run", picture, "--pipeline", folder / "best.json", "-o", folder / "out.npy", "--force"]
    subprocess.run([options.program, *words, "--device", options.device], check=True, capture_output=True)
    result = np.float64(np.load(folder / "out.npy"))
    if not any(change["kind"] == "against" for change in best["changes"]):
        right = np.load(folder / "dump.npy")
    elif result.shape[-1] == 3:
        result = np.moveaxis(result, -1, -3)
    if result.size != right.size:
        return np.inf
    return float(np.abs(result.ravel() - right.ravel()).max() / recipe.level())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", nargs="+", type=Path)
    parser.add_argument("--program", default=Path(__file__).parents[2] / "build/bin/tensorloupe")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument(
        "--only", type=int, nargs="+", help="Run only these cases, and print their candidates"
    )
    options = parser.parse_args()
    seconds, errors = [], []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for case in options.only or range(options.count):
            random = np.random.default_rng([options.seed, case])
            picture = options.pictures[random.integers(len(options.pictures))]
            causes = [CAUSES[i] for i in random.choice(len(CAUSES), 1 + case % 4, replace=False)]
            recipe = planted(random, causes)
            right = recipe.tensor(np.asarray(Image.open(picture).convert("RGB")))
            np.save(folder / "dump.npy", recipe.memory(right) if recipe.memory else right)
            steps = [] if case % 3 == 2 else ["channels as_rgb=true", *CHAIN]
            words = [
                "explain",
                picture,
                "--against",
                folder / "dump.npy",
                "--device",
                options.device,
                "--json",
            ]
            words += [word for step in steps for word in ("--step", step)]
            start = time.perf_counter()
            answer = json.loads(subprocess.run([options.program, *words], capture_output=True).stdout)
            seconds.append(time.perf_counter() - start)
            found = answer.get("candidates")
            missed = 0 if answer.get("given", {}).get("match") else np.inf
            errors.append(levels_off(options, picture, found[0], recipe, right, folder) if found else missed)
            names = ", ".join(cause.__name__ for cause in causes)
            changes = len(found[0]["changes"]) if found else answer.get("error", 0)
            print(
                f"{case:3} {errors[-1]:8.3g} levels {seconds[-1]:5.1f} s {changes} changes",
                f" {picture.stem}: {names}"
            )
            for candidate in found[:2] if options.only and found else []:
                print(
                    *(change["text"][:200] for change in candidate["changes"]),
                    candidate["remainder"],
                    sep="\n  ",
                )
    print(f"{sum(error <= 1.5 for error in errors)} of {len(errors)} within 1.5 levels;", end=" ")
    print(f"median {statistics.median(seconds):.1f} s, slowest {max(seconds):.1f} s")


if __name__ == "__main__":
    main()

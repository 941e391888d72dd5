#!/usr/bin/env python3
"""Times the rows of kernels.py and imaging.py in turns with an earlier build, and fails where one is slower.

A shared machine drifts by more than the limit, so a table from another day cannot show it.
"""

import argparse
import re
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import imaging
from kernels import Ours, answer
from workloads import SETS

LIMIT = 1.05


def rows_of(options, folder):
    """Each row's name, and a function that writes its files and returns the words that name them."""

    def files_for(workload, place):
        # Every release reads version 1.
        Ours(workload, place, options, version=1)
        (place / "out.npy").unlink()
        return [place / "in.npy", "--pipeline", place / "pipeline.json"]

    def picture_for(row, place):
        np.save(place.with_suffix(".npy"), imaging.picture_of(row.picture))
        return [place.with_suffix(".npy"), "--step", row.step]

    rows = {}
    for name in options.set:
        if name == "imaging":
            rows |= {f"{row.step.split('=[')[0]}, {row.picture}": (picture_for, row) for row in imaging.ROWS}
        else:
            rows |= {each.name: (files_for, each) for each in SETS[name](options.device == "gpu")}
    return {
        name: lambda write=write, row=row, index=index: write(row, folder / str(index))
        for index, (name, (write, row)) in enumerate(rows.items())
        if re.search(options.only, name)
    }


def medians(options, words, turns, repeats):
    """The kernels' time in the earlier build, and in this one."""
    words = [*words, "--device", options.device, "--repeat", str(repeats)]
    times = [
        [answer(program, "bench", *words)["devices"][0]["kernel_ms"] for program in options.programs]
        for _ in range(turns)
    ]
    return [statistics.median(each) for each in zip(*times)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", help="the earlier build's program")
    parser.add_argument("--program", default=Path(__file__).parents[2] / "build/bin/tensorloupe")
    parser.add_argument("--device", choices=["gpu", "cpu"], default="cpu")
    parser.add_argument("--set", choices=[*SETS, "imaging"], nargs="+", default=["main"])
    parser.add_argument("--only", default="", help="a regular expression that names must match")
    parser.add_argument("--repeat", type=int, default=9)
    parser.add_argument("--turns", type=int, default=3)
    options = parser.parse_args()
    options.programs = (options.earlier, options.program)

    def prepare(write):
        words = write()
        medians(options, words, 1, 1)
        return words

    slower = []
    with tempfile.TemporaryDirectory() as folder:
        rows = rows_of(options, Path(folder))
        # Nothing is timed yet, so programs are built on all cores.
        with ThreadPoolExecutor() as pool:
            prepared = list(pool.map(prepare, rows.values()))
        print("| Workload | Earlier, ms | Now, ms | Ratio |\n|---|---|---|---|")
        for name, words in zip(rows, prepared):
            earlier, now = medians(options, words, options.turns, options.repeat)
            if now > LIMIT * earlier:
                # Among a hundred rows, some are slower by chance. The second measurement alone counts.
                earlier, now = medians(options, words, 3 * options.turns, options.repeat)
            print(f"| {name} | {earlier:.3g} | {now:.3g} | {now / earlier:.2f} |", flush=True)
            slower += [name] if now > LIMIT * earlier else []
    sys.exit("Slower: " + "; ".join(slower) if slower else 0)


if __name__ == "__main__":
    main()

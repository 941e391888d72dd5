#!/usr/bin/env python3
"""Times formula, concat, slice, permute and reduce as shares of the device's copy rate."""
import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

# A row reads `input` and `other`, which are u8 nhwc, unless it says otherwise.
SOURCES = [
    "load name=other file=other.npy",
    "load name=mask file=mask.npy layout=hw",
    "transpose name=planar from=other layout=nchw",
    "formula name=floats from=input",
    "depth_convert name=words from=other to=u16",
    "slice name=red from=input axis=c stop=1",
]
ROWS = [
    "formula from=input,other expression=a-b",
    "formula from=input,other expression=abs(a-b) to=u8",
    "formula from=floats expression=a*k1+k2",
    "formula from=words,other,floats preset=flat_field",
    "formula from=input,mask preset=mask to=u8",
    "formula from=input,planar preset=blend",
    "formula from=input expression=a[2];a[1];a[0] to=f16",
    "formula from=input preset=vignette",
    "concat from=input,other axis=n",
    "concat from=input,other axis=w",
    "concat from=input,red axis=c",
    "slice from=input axis=h start=100",
    "slice from=input axis=w start=101 stop=-3",
    "slice from=floats axis=n stop=1",
    "slice from=planar axis=c stop=2",
    "permute from=input axes=n,c,h,w",
    "permute from=planar axes=n,h,w,c",
    "permute from=floats axes=n,c,h,w",
    "reduce from=input kind=mean axes=c",
    "reduce from=input kind=max axes=n",
    "reduce from=input kind=sum axes=h,w",
    "reduce from=input kind=max",
    "reduce from=input kind=mean axes=h",
    "reduce from=floats kind=mean axes=h,w",
    "reduce from=floats kind=sum axes=w",
    "reduce from=floats kind=std axes=h,w",
    "reduce from=floats kind=argmax axes=c",
    "reduce from=floats kind=min axes=h",
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=Path(__file__).resolve().parents[2] / "build/bin/tensorloupe")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--only", default="", help="Keep the rows that hold this text")
    options = parser.parse_args()
    shape = (2, 2160, 3840, 3) if options.device == "cpu" else (4, 4320, 7680, 3)
    rows = [row for row in ROWS if options.only in row]
    random = np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as folder:
        for name, size in (("input", shape), ("other", shape), ("mask", shape[1:3])):
            np.save(Path(folder) / f"{name}.npy", random.integers(0, 256, size, dtype=np.uint8))
        chain = [word for text in SOURCES + rows for word in ("--step", text)]
        command = [options.program, "bench", "input.npy", *chain, "--device", options.device, "--repeat", "9"]
        timed = json.loads(subprocess.check_output([*command, "--json"], cwd=folder))["devices"][0]
    print(f"{timed['name']}, copy rate {timed['copy_gb_s']:.0f} GB/s")
    for row, step in zip(rows, timed["steps"][len(SOURCES):]):
        print(f"| `{row}` | {step['kernel_ms']:.3g} | {step['gb_s'] / timed['copy_gb_s']:.0%} |")


if __name__ == "__main__":
    main()

"""Checks that other libraries read our exports with the same values.

Usage: read_back.py FOLDER

Each file there is named TYPE_NxHxWxC.EXTENSION, and TYPE_NxHxWxC.raw holds its values.
"""

import json
import sys
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image


def read_safetensors(path: Path) -> np.ndarray:
    contents = path.read_bytes()
    start = 8 + int.from_bytes(contents[:8], "little")
    entry = json.loads(contents[8:start])["tensor"]
    assert start % 8 == 0 and entry["data_offsets"] == [0, len(contents) - start]
    dtype = f"<{entry['dtype'][0].lower()}{int(entry['dtype'][1:]) // 8}"
    return np.frombuffer(contents, dtype, offset=start).reshape(entry["shape"])


def read(path: Path) -> np.ndarray:
    match path.suffix:
        case ".npy":
            return np.load(path)
        case ".npz":
            return np.load(path)["tensor"]
        case ".safetensors":
            return read_safetensors(path)
        case ".csv":
            return np.loadtxt(path, delimiter=",")
        case ".tif":
            return tifffile.imread(path)
        case _:
            image = Image.open(path)
            return np.asarray(image.convert("L") if image.mode == "P" else image)


def check(path: Path) -> None:
    type_name, lengths = path.stem.split("_")
    dtype = np.dtype(f"{type_name[0].replace('s', 'i')}{int(type_name[1:]) // 8}")
    expected = np.fromfile(path.with_suffix(".raw"), dtype).reshape([int(n) for n in lengths.split("x")])
    actual = read(path)
    if path.suffix == ".png" and dtype == np.uint16 and expected.shape[-1] > 1:
        # Pillow keeps only the high byte of 16-bit colour, and makes RGBA of gray with alpha.
        expected = expected[..., [0, 0, 0, 1] if expected.shape[-1] == 2 else slice(None)] >> 8
    elif path.suffix not in (".png", ".csv"):
        assert actual.dtype == dtype, f"{path.name} is read as {actual.dtype}"
    np.testing.assert_array_equal(actual.squeeze(), expected.squeeze(), path.name)


if __name__ == "__main__":
    exports = [path for path in Path(sys.argv[1]).iterdir() if path.suffix != ".raw"]
    assert exports
    for export in exports:
        check(export)

"""The folder of cases, and what their writers share."""

import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np

CMYK_PROFILE = Path("/usr/share/color/icc/ghostscript/default_cmyk.icc")


def noise(dtype: str, *shape: int, bits: int | None = None, seed: int = 0) -> np.ndarray:
    """Integers over the range of `bits`, or of the whole type; floats around 0."""
    random, kind = np.random.default_rng(seed), np.dtype(dtype).kind
    if kind == "f":
        return random.normal(0, 100, shape).astype(dtype)
    bits = bits or 8 * np.dtype(dtype).itemsize
    low = -2 ** (bits - 1) if kind == "i" else 0
    return random.integers(low, low + 2**bits, shape).astype(dtype)


def run(*command: Any) -> None:
    subprocess.run([str(word) for word in command], check=True, capture_output=True)


class Cases:
    def __init__(self, folder: Path):
        folder.mkdir()
        self.folder = folder
        self.entries: list[dict[str, Any]] = []

    def __truediv__(self, name: str) -> Path:
        return self.folder / name

    def loads(self, file: str, values: np.ndarray, says: str = "", **details: Any) -> None:
        """`says` is part of a note. The details are alpha, tolerance and palette_indices."""
        expected = f"{len(self.entries)}.expected.npy"
        np.save(self / expected, values)
        self.entries.append(
            {"file": file, "expect": "values", "values": expected, "says": [says] if says else [], **details})

    def is_refused(self, file: str, says: str, **details: Any) -> None:
        self.entries.append({"file": file, "expect": "refusal", "says": [says], **details})

    def is_refused_when_cut(self, file: str, says: str = "truncated") -> None:
        contents = (self / file).read_bytes()
        for percent in (40, 70):
            (self / f"cut{percent}_{file}").write_bytes(contents[:len(contents) * percent // 100])
            self.is_refused(f"cut{percent}_{file}", says)

    def save(self) -> None:
        (self / "expected.json").write_text(json.dumps(self.entries, indent=1))

#!/usr/bin/env python3
"""Writes fixtures/pillow_MAJOR.npz with the Pillow that is installed. Run it with 12.3 and with 13."""
from pathlib import Path

import numpy as np
import PIL
from PIL import Image

from resize_cases import PASS_ORDER_CASES, noise

FILTERS = {"bilinear": Image.BILINEAR, "bicubic": Image.BICUBIC, "lanczos": Image.LANCZOS}


def main():
    arrays = {f"{name} {index}": np.asarray(Image.fromarray(noise(source)).resize(size[::-1], method))
              for name, method in FILTERS.items() for index, (source, size) in enumerate(PASS_ORDER_CASES)}
    major = PIL.__version__.split(".")[0]
    np.savez_compressed(Path(__file__).parent / f"fixtures/pillow_{major}.npz", **arrays)


if __name__ == "__main__":
    main()

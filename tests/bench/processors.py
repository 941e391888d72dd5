#!/usr/bin/env -S python3 -P
"""Runs processors' configs on pictures, and prints how many levels the result is from their own library's.

A config is a preprocessor_config.json of `transformers` or a config.json of `timm`.
Run it with `python3 -P`, or `transformers` takes kernels.py beside it for a package of that name.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import timm.data
import transformers
from PIL import Image


def theirs(config: Path, picture: Path) -> tuple[Any, Any]:
    """The library's tensor, and its deviations."""
    keys = json.loads(config.read_text())
    image = Image.open(picture).convert("RGB")
    if "pretrained_cfg" in keys:
        settings = timm.data.resolve_data_config(pretrained_cfg=keys["pretrained_cfg"])
        return timm.data.create_transform(**settings)(image)[None].numpy(), settings["std"]
    processor = transformers.AutoImageProcessor.from_pretrained(config, use_fast=False)
    return np.asarray(processor(image, return_tensors="np")["pixel_values"]), processor.image_std


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="Configs and pictures")
    parser.add_argument("--program", default=Path(__file__).parents[2] / "build/bin/tensorloupe")
    options = parser.parse_args()
    for config in (file for file in options.files if file.suffix == ".json"):
        errors = []
        for picture in (file for file in options.files if file.suffix != ".json"):
            with tempfile.TemporaryDirectory() as folder:
                words = ["run", picture, "--pipeline", config, "-o", f"{folder}/out.npy"]
                subprocess.run([options.program, *words], check=True, capture_output=True)
                ours = np.load(f"{folder}/out.npy")
            expected, deviations = theirs(config, picture)
            levels = 255 * np.reshape(deviations, (-1, 1, 1))
            errors.append(
                np.abs((ours - expected) * levels).max() if ours.shape == expected.shape else np.inf
            )
        print(f"{max(errors):8.2g} levels  {config}", flush=True)


if __name__ == "__main__":
    main()

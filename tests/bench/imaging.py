"""Times the imaging operations beside OpenCV's own, on a 4K picture.

    imaging.py [--program PATH] [--device NAME] [WORD...]

Our time is `bench`'s median for the step. OpenCV's is the median by the wall clock of its plain CPU
function on all cores, and, where the device is a GPU, the faster of that and its OpenCL path with the data
already on the GPU. Words choose the rows whose step holds one of them.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Callable, NamedTuple, Optional

import cv2
import numpy as np

HEIGHT, WIDTH = 2160, 3840
TURN = cv2.getRotationMatrix2D(((WIDTH - 1) / 2, (HEIGHT - 1) / 2), 10, 1)
TILT = np.array([[1, 0.05, -20], [0.02, 1.1, -30], [1e-5, 3e-5, 1]])
MIXING = np.array([[1.6, -0.4, -0.2], [-0.3, 1.5, -0.2], [0, -0.5, 1.5]])


class Row(NamedTuple):
    picture: str
    step: str
    peer: Optional[Callable[[Any], Any]]


def disk(radius: int) -> Any:
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    return (x * x + y * y <= radius * radius).astype(np.uint8)


def text_of(matrix: Any) -> str:
    return json.dumps(matrix.tolist(), separators=(",", ":"))


ROWS = [
    Row("u8 RGB", "warp angle=10", lambda x: cv2.warpAffine(x, TURN, (WIDTH, HEIGHT))),
    Row("u8", "warp angle=10", lambda x: cv2.warpAffine(x, TURN, (WIDTH, HEIGHT))),
    Row(
        "u8 RGB",
        "warp angle=10 method=cubic",
        lambda x: cv2.warpAffine(x, TURN, (WIDTH, HEIGHT), flags=cv2.INTER_CUBIC),
    ),
    Row("u8 RGB", "warp matrix=" + text_of(TILT), lambda x: cv2.warpPerspective(x, TILT, (WIDTH, HEIGHT))),
    Row("u8 RGB", "morphology kind=erode", lambda x: cv2.erode(x, np.ones((3, 3), np.uint8))),
    Row("u8", "morphology kind=dilate radius=7", lambda x: cv2.dilate(x, np.ones((15, 15), np.uint8))),
    Row(
        "u16",
        "morphology kind=top_hat shape=disk radius=10",
        lambda x: cv2.morphologyEx(x, cv2.MORPH_TOPHAT, disk(10)),
    ),
    Row("u8 RGB", "bilateral radius=2 sigma_color=25", lambda x: cv2.bilateralFilter(x, 5, 25, 2)),
    Row("u8", "bilateral radius=4 sigma_color=25", lambda x: cv2.bilateralFilter(x, 9, 25, 2)),
    Row("u8", "equalize", cv2.equalizeHist),
    Row("u8", "equalize tiles=8 clip=2", cv2.createCLAHE(2, (8, 8)).apply),
    Row("u16", "equalize tiles=8 clip=2", cv2.createCLAHE(2, (8, 8)).apply),
    Row("u8", "auto_threshold", lambda x: cv2.threshold(x, 0, 255, cv2.THRESH_OTSU)),
    Row(
        "u8",
        "auto_threshold method=local_mean",
        lambda x: cv2.adaptiveThreshold(x, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, 31, 10),
    ),
    Row("u16", "stretch", None),
    Row("u8", "demosaic", lambda x: cv2.demosaicing(x, cv2.COLOR_BayerBG2RGB)),
    Row("u16", "demosaic", lambda x: cv2.demosaicing(x, cv2.COLOR_BayerBG2RGB)),
    Row("u16", "demosaic method=malvar", None),
    Row("u8 RGB", "color_adjust matrix=" + text_of(MIXING), lambda x: cv2.transform(x, MIXING)),
    Row("u8 RGB", "color conversion=rgb_to_lab", lambda x: cv2.cvtColor(x, cv2.COLOR_RGB2Lab)),
    Row("u8", "median size=7", lambda x: cv2.medianBlur(x, 7)),
    Row("u8", "median size=31", lambda x: cv2.medianBlur(x, 31)),
    Row("u16", "median size=7", None),
    Row("u16", "median size=31", None),
    Row("u8", "gaussian_blur sigma=50", lambda x: cv2.GaussianBlur(x, (301, 301), 50)),
    Row("u8", "gaussian_blur sigma=500", None),
]


def picture_of(kind: str) -> Any:
    """Noise on smooth shapes, since a histogram's and a median's times depend on the values."""
    random = np.random.default_rng(1)
    channels = (3,) if "RGB" in kind else ()
    smooth = cv2.resize(random.random((27, 48, *channels), np.float32), (WIDTH, HEIGHT))
    values = 0.9 * smooth + 0.1 * random.random(smooth.shape, np.float32)
    return (values * 65535).astype(np.uint16) if "u16" in kind else (values * 255).astype(np.uint8)


def median_ms(function: Callable[[Any], Any], picture: Any) -> float:
    times: list[float] = []
    while len(times) < 3 or (len(times) < 20 and sum(times) < 300):
        start = time.perf_counter()
        function(picture)
        if isinstance(picture, cv2.UMat):
            cv2.ocl.finish()
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=Path(__file__).parents[2] / "build/bin/tensorloupe")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("words", nargs="*")
    options = parser.parse_args()
    os.environ["OPENCV_OPENCL_DEVICE"] = ":GPU:0" if options.device == "gpu" else "disabled"
    pictures = {kind: picture_of(kind) for kind in {row.picture for row in ROWS}}
    print("| Step | Input | Ours, ms | OpenCV, ms | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for kind, values in pictures.items():
            np.save(f"{folder}/{kind}.npy", values)
        for row in ROWS:
            if options.words and not any(word in row.step for word in options.words):
                continue
            command = [options.program, "bench", f"{folder}/{row.picture}.npy", "--step", row.step, "--json"]
            answer = subprocess.check_output(
                [*command, "--device", options.device, "--repeat", "5"], stderr=subprocess.DEVNULL
            )
            ours = json.loads(answer)["devices"][0]["steps"][0]["kernel_ms"]
            cells = "– | –"
            if row.peer:
                inputs = [pictures[row.picture]] + (
                    [cv2.UMat(pictures[row.picture])] if options.device == "gpu" else []
                )
                peer = min(median_ms(row.peer, each) for each in inputs)
                cells = f"{peer:.3g} | {peer / ours:.2f}×"
            print(f"| `{row.step.split('=[')[0]}` | {row.picture} | {ours:.3g} | {cells} |", flush=True)


if __name__ == "__main__":
    main()

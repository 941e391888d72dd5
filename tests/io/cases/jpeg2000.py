from pathlib import Path

import numpy as np
from PIL import Image

from .listing import Cases, noise, run


def encode_jpeg2000(path: Path, image: np.ndarray, bits: int) -> bytes:
    height, width, channels = image.shape
    planes = path.with_suffix(".rawl")
    np.moveaxis(image, 2, 0).tofile(planes)
    form = f"{width},{height},{channels},{bits},{'s' if image.dtype.kind == 'i' else 'u'}"
    run("opj_compress", "-i", planes, "-F", form, "-n", 2, "-o", path)
    return path.read_bytes()


def write(cases: Cases) -> None:
    for dtype, bits, channels in [("i1", 8, 1), ("i2", 16, 1), ("i2", 12, 1), ("u2", 12, 1), ("u1", 5, 1)]:
        for extension in ["jp2", "j2k"]:
            name, image = f"{dtype}_{bits}.{extension}", noise(dtype, 20, 30, channels, bits=bits)
            encode_jpeg2000(cases / name, image, bits)
            cases.loads(name, image)
    for channels, alpha in {2: "straight", 3: "unstated", 4: "straight"}.items():
        image = noise("u1", 40, 50, channels)
        Image.fromarray(image).save(cases / "source.png")
        run("opj_compress", "-i", cases / "source.png", "-n", 2, "-o", cases / f"channels{channels}.jp2")
        cases.loads(f"channels{channels}.jp2", image, alpha=alpha)
    cases.is_refused_when_cut("channels3.jp2")
    (cases / "subsampled.raw").write_bytes(noise("u1", 96).tobytes())
    run("opj_compress", "-i", cases / "subsampled.raw", "-F", "8,8,3,8,u@1x1:2x2:2x2", "-n", 1,
        "-o", cases / "subsampled.jp2")
    cases.is_refused("subsampled.jp2", "differ in size")

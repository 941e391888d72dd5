"""CMYK in each format that holds it, and Photoshop's other modes."""

import struct

import numpy as np
import tifffile
from PIL import Image, ImageCms

from .listing import CMYK_PROFILE, Cases, noise

GRAY, RGB, CMYK, LAB = 1, 3, 4, 9


def write_psd(cases: Cases, name: str, mode: int, image: np.ndarray, profile: bytes = b"",
              layers: bytes = b"") -> None:
    height, width, channels = image.shape
    header = struct.pack(">4sH6xHIIHHI", b"8BPS", 1, channels, height, width, 8 * image.itemsize, mode, 0)
    resources = struct.pack(">4sH2xI", b"8BIM", 1039, len(profile)) + profile if profile else b""
    planes = np.moveaxis(image, 2, 0).astype(image.dtype.newbyteorder(">")).tobytes()
    sections = b"".join(struct.pack(">I", len(section)) + section for section in (resources, layers))
    (cases / name).write_bytes(header + sections + bytes(2) + planes)


def in_srgb(image: Image.Image) -> np.ndarray:
    srgb = ImageCms.createProfile("sRGB")
    return np.asarray(ImageCms.profileToProfile(image, str(CMYK_PROFILE), srgb, outputMode="RGB"))


def write_cmyk(cases: Cases) -> None:
    inks, profile = noise("u1", 16, 24, 4), CMYK_PROFILE.read_bytes()
    image = Image.fromarray(inks, "CMYK")
    for extension in ["jpg", "tif"]:
        image.save(cases / f"press.{extension}", icc_profile=profile)
        cases.loads(f"press.{extension}", in_srgb(Image.open(cases / f"press.{extension}")), "icc profile")
    write_psd(cases, "press.psd", CMYK, ~inks, profile)
    cases.loads("press.psd", in_srgb(image), "through its icc profile")
    write_psd(cases, "inks.psd", CMYK, ~inks)
    cases.loads("inks.psd", np.asarray(image.convert("RGB")), "no icc profile")

    alpha = noise("u1", 16, 24, 1, seed=1)
    tifffile.imwrite(cases / "press16.tif", np.dstack([inks, alpha]).astype("u2") * 257,
                     photometric="separated", extrasamples=[2],
                     extratags=[(34675, 7, len(profile), profile)])
    cases.loads("press16.tif", np.dstack([in_srgb(image), alpha]).astype("u2") * 257, alpha="straight",
                tolerance=257)
    image.save(cases / "flawed.jpg", icc_profile=profile[:200])
    cases.is_refused("flawed.jpg", "profile is damaged")


def write(cases: Cases) -> None:
    write_cmyk(cases)
    for dtype in ["u1", "u2"]:
        for mode, channels in [(GRAY, 1), (GRAY, 2), (RGB, 3), (RGB, 4), (RGB, 5)]:
            name, image = f"{dtype}_{channels}.psd", noise(dtype, 16, 24, channels)
            write_psd(cases, name, mode, image)
            cases.loads(name, image[..., :mode], "left out" if channels > mode else "")
    # A count of -1 means one layer, here an empty one, and that the merged picture has transparency.
    layer = struct.pack(">h18x8sB3xI12x", -1, b"8BIMnorm", 255, 12)
    layers = struct.pack(">I", len(layer)) + layer + bytes(4)
    write_psd(cases, "clear.psd", RGB, np.array([[[9, 8, 7, 255], [255, 204, 224, 51]]], "u1"), layers=layers)
    cases.loads("clear.psd", np.array([[9, 8, 7, 255], [255, 0, 100, 51]], "u1"), alpha="straight",
                tolerance=1)
    large = (cases / "u1_3.psd").read_bytes()
    (cases / "large.psb").write_bytes(large[:5] + b"\2" + large[6:34] + bytes(4) + large[34:])
    cases.loads("large.psb", noise("u1", 16, 24, 3))
    cases.is_refused_when_cut("u2_3.psd")
    write_psd(cases, "lab.psd", LAB, noise("u1", 16, 24, 3))
    cases.is_refused("lab.psd", "other modes")

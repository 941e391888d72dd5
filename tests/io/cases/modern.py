"""AVIF, HEIF and JPEG XL, from their libraries' own encoders."""

import numpy as np
from PIL import Image

from .animation import KEEP, write_apng, write_png
from .listing import Cases, noise, run


def write_y4m(cases: Cases, name: str, frames: np.ndarray, space: str) -> None:
    """`frames` is nchw."""
    header = f"YUV4MPEG2 W{frames.shape[3]} H{frames.shape[2]} F1:1 Ip A1:1 C{space} XCOLORRANGE=FULL\n"
    (cases / name).write_bytes(header.encode() + b"".join(b"FRAME\n" + frame.tobytes() for frame in frames))


def write_avif(cases: Cases) -> None:
    def encode(source: str, name: str, *options: object) -> None:
        run("avifenc", "--speed", 9, "--min", 0, "--max", 0, *options, cases / source, cases / name)

    for bits in [10, 12]:
        frames = noise("u2", 3, 16, 20, 3, bits=bits)
        # With the identity matrix, the planes are green, blue and red.
        write_y4m(cases, "frames.y4m", np.moveaxis(frames[..., [1, 2, 0]], 3, 1), f"444p{bits}")
        encode("frames.y4m", f"frames{bits}.avif", "--cicp", "1/13/0")
        cases.loads(f"frames{bits}.avif", frames, f"{bits}-bit")
    cases.loads("frames12.avif#2", frames[2])
    write_y4m(cases, "still.y4m", np.moveaxis(frames[:1, ..., [1, 2, 0]], 3, 1), "444p12")
    encode("still.y4m", "still12.avif", "--cicp", "1/13/0")
    cases.loads("still12.avif", frames[0])
    gray = noise("u1", 1, 1, 16, 20)
    write_y4m(cases, "gray.y4m", gray, "mono")
    encode("gray.y4m", "gray.avif")
    cases.loads("gray.avif", gray)

    rgba = noise("u1", 16, 20, 4)
    write_png(cases / "source.png", rgba)
    for turns, mirror in [(0, None), (1, None), (1, 0), (1, 1), (2, 0), (3, 0), (3, 1)]:
        name, turned = f"turned{turns}{mirror}.avif", np.rot90(rgba, turns)
        encode("source.png", name, "--lossless", "--irot", turns,
               *([] if mirror is None else ["--imir", mirror]))
        cases.loads(name, turned if mirror is None else np.flip(turned, mirror), alpha="straight")
    cases.is_refused_when_cut("turned0None.avif")


def write_heif(cases: Cases) -> None:
    for bits, channels in [(8, 3), (8, 4), (8, 1), (10, 3), (12, 3), (10, 1)]:
        name = f"bits{bits}_{channels}.heic"
        image = noise("u1" if bits == 8 else "u2", 64, 80, channels, bits=bits)
        write_png(cases / "source.png", image if bits == 8 else image << 16 - bits)
        run("heif-enc", "--lossless", "-b", bits, "-p", "chroma=444", "-p", "preset=ultrafast",
            "--matrix_coefficients=0", cases / "source.png", "-o", cases / name)
        # heif-enc rounds colour on its way to YCbCr.
        cases.loads(name, image, alpha="straight" if channels == 4 else "unstated",
                    tolerance=int(channels > 1))
    flat = np.full((65, 81, 4), [800, 400, 200, 1023], "u2")
    write_png(cases / "source.png", flat << 6)
    run("heif-enc", "--quality", 100, "-b", 10, cases / "source.png", "-o", cases / "subsampled.heic")
    cases.loads("subsampled.heic", flat, "10-bit", tolerance=3)
    # With its brand changed, a lossless AVIF goes through libheif.
    still = (cases / "still12.avif").read_bytes()
    (cases / "exact.heif").write_bytes(still.replace(b"ftypavif", b"ftypmif1"))
    cases.loads("exact.heif", noise("u2", 16, 20, 3, bits=12), "12-bit")
    cases.is_refused_when_cut("bits8_3.heic")
    (cases / "sequence.heic").write_bytes(b"\0\0\0\x18ftypmsf1\0\0\0\0msf1hevc")
    cases.is_refused("sequence.heic", "animated")


def write_jpeg_xl(cases: Cases) -> None:
    def encode(source: str, name: str, *options: object, distance: int = 0) -> None:
        run("cjxl", "--distance", distance, "--effort", 2, *options, cases / source, cases / name)

    for dtype, channels in [("u1", 1), ("u1", 3), ("u2", 3), ("u1", 4)]:
        image = noise(dtype, 16, 20, channels)
        write_png(cases / "source.png", image)
        encode("source.png", f"{dtype}_{channels}.jxl")
        cases.loads(f"{dtype}_{channels}.jxl", image)
    cases.is_refused_when_cut("u2_3.jxl")
    ten = noise("u2", 16, 20, 1, bits=10)
    write_png(cases / "source.png", np.rint(ten / 1023 * 65535).astype("u2"))
    encode("source.png", "ten.jxl", "--override_bitdepth", 10)
    cases.loads("ten.jxl", ten, "10-bit")
    reals = noise("f4", 16, 20, 3)
    (cases / "source.pfm").write_bytes(b"PF\n20 16\n-1.0\n" + reals[::-1].tobytes())
    encode("source.pfm", "float.jxl")
    cases.loads("float.jxl", reals)
    frames = noise("u1", 3, 16, 20, 4) | 1
    write_apng(cases / "source.png", [(frame, 0, 0, KEEP, False) for frame in frames])
    encode("source.png", "frames.jxl")
    cases.loads("frames.jxl", frames)
    cases.loads("frames.jxl#2", frames[2])
    flat = Image.new("RGB", (16, 16), (200, 100, 50))
    flat.save(cases / "source.png")
    encode("source.png", "lossy.jxl", distance=1)
    cases.loads("lossy.jxl", np.asarray(flat), tolerance=3)


def write(cases: Cases) -> None:
    write_avif(cases)
    write_heif(cases)
    write_jpeg_xl(cases)

"""Netpbm, PFM, Radiance, BMP, Targa, SGI and DPX."""

import struct

import numpy as np
from PIL import Image

from .listing import Cases, noise


def write_netpbm(cases: Cases) -> None:
    frames, labels = noise("u2", 3, 5, 7, 3), noise("u1", 5, 7) % 21
    bits, rgba = np.array([[255, 0, 0], [0, 255, 0]], "u1"), noise("u1", 5, 7, 4)
    pam = b"P7\nWIDTH 7\nHEIGHT 5\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n"
    files = {
        "frames.ppm": (b"".join(b"P6 7 5 65535\n" + frame.astype(">u2").tobytes() for frame in frames),
                       frames, ""),
        "labels.pgm": (b"P5 7 5 20# a late comment\n" + labels.tobytes(), labels, "white as 20"),
        "two.pgm": (b"P2 2 1 1 0 1\nP2 2 1 1 # second\n1 0", np.eye(2, dtype="u1")[::-1], ""),
        "dense.pbm": (b"P1\n3 2\n011101", bits, ""),
        "frames.pbm": (b"P4 3 2\n\x60\xa0" * 2, np.stack([bits, bits]), ""),
        "alpha.pam": (pam + rgba.tobytes(), rgba, ""),
        "tail.pgm": (b"P5 7 5 255\n" + labels.tobytes() + b"xyz", labels, "3 bytes"),
    }
    for name, (contents, values, says) in files.items():
        (cases / name).write_bytes(contents)
        cases.loads(name, values, says)
    cases.is_refused_when_cut("frames.ppm")
    (cases / "over.pgm").write_bytes(b"P5 2 1 20\n\1\25")
    cases.is_refused("over.pgm", "maxval")


def write_floats(cases: Cases) -> None:
    reals = noise("f4", 5, 7, 3)
    (cases / "big.pfm").write_bytes(b"PF\r\n7 5\r\n0.5\r\n" + reals[::-1].astype(">f4").tobytes())
    cases.loads("big.pfm", reals, "scale of 0.5")
    cases.is_refused_when_cut("big.pfm")
    pixels = b"\x80\x40\x20\x83\x80\x80\x80\x81"
    headers = {"rows": "rgbe\n\n-Y 2 +X 1", "upwards": "rgbe\n\n+Y 2 +X 1", "xyz": "xyze\n\n-Y 2 +X 1"}
    for name, header in headers.items():
        (cases / f"{name}.hdr").write_bytes(f"#?RADIANCE\nFORMAT=32-bit_rle_{header}\n".encode() + pixels)
    cases.loads("rows.hdr", np.array([[4, 2, 1], [1, 1, 1]], "f4"))
    cases.loads("upwards.hdr", np.array([[1, 1, 1], [4, 2, 1]], "f4"))
    cases.is_refused("xyz.hdr", "xyz")


def write_pillow_formats(cases: Cases) -> None:
    forms = [("bmp", {}, [1, 3]), ("sgi", {}, [1, 3, 4]), ("tga", {}, [1, 2, 3, 4]),
             ("rle.tga", {"rle": True, "orientation": 1}, [1, 2, 3, 4])]
    for extension, options, counts in forms:
        for channels in counts:
            name, image = f"channels{channels}.{extension}", noise("u1", 20, 31, channels).squeeze()
            Image.fromarray(image).save(cases / name, **options)
            cases.loads(name, image)
        cases.is_refused_when_cut(f"channels3.{extension}")
    deep = noise("u2", 5, 7, 3)
    header = struct.pack(">HBB4H", 474, 0, 2, 3, 7, 5, 3).ljust(512, b"\0")
    (cases / "deep.sgi").write_bytes(header + np.moveaxis(deep[::-1], 2, 0).astype(">u2").tobytes())
    cases.loads("deep.sgi", deep)


def write_targa(cases: Cases) -> None:
    def write_row(name: str, bits: int, flags: int, pixels: bytes) -> None:
        (cases / name).write_bytes(struct.pack("<2xB9xHHBB", 2, 2, 1, bits, flags) + pixels)

    write_row("mirrored.tga", 24, 0x10, bytes(range(6)))
    cases.loads("mirrored.tga", np.array([[5, 4, 3], [2, 1, 0]], "u1"))
    write_row("fifteen.tga", 16, 0, struct.pack("<2H", 0x7C00, 0x001F))
    cases.loads("fifteen.tga", np.array([[255, 0, 0], [0, 0, 255]], "u1"))


def write_bmp(cases: Cases) -> None:
    def write_file(name: str, height: int, bits: int, compression: int, tables: bytes, pixels: bytes,
                   header_bytes: int = 40) -> None:
        colours = len(tables) // 4 if bits <= 8 else 0
        header = struct.pack("<IiiHHII8xI4x", header_bytes, 2, height, 1, bits, compression, len(pixels),
                             colours)
        header = (header + tables).ljust(header_bytes, b"\0")
        start = 14 + len(header)
        (cases / name).write_bytes(b"BM" + struct.pack("<I4xI", start + len(pixels), start) + header + pixels)

    red_blue, palette = np.array([[255, 0, 0], [0, 0, 255]], "u1"), b"\0\0\xff\0\xff\0\0\0"
    write_file("555.bmp", 1, 16, 0, b"", struct.pack("<2H", 0x7C00, 0x001F))
    write_file("565.bmp", 1, 16, 3, struct.pack("<3I", 0xF800, 0x07E0, 0x1F),
               struct.pack("<2H", 0xF800, 0x1F))
    write_file("four.bmp", 1, 4, 0, palette, b"\1\0\0\0")
    write_file("rle.bmp", 1, 8, 1, palette, b"\1\0\1\1\0\0\0\1")
    write_file("padded.bmp", 1, 32, 0, b"", b"\0\0\xff\0\xff\0\0\0")
    for name in ["555", "565", "four", "rle", "padded"]:
        cases.loads(f"{name}.bmp", red_blue)
    write_file("downwards.bmp", -2, 4, 0, palette, b"\1\0\0\0\x10\0\0\0")
    cases.loads("downwards.bmp", np.stack([red_blue, red_blue[::-1]]))
    write_file("bgra.bmp", 1, 32, 3, struct.pack("<4I", 0xFF0000, 0xFF00, 0xFF, 0xFF << 24), bytes(range(8)),
               108)
    cases.loads("bgra.bmp", np.array([[2, 1, 0, 3], [6, 5, 4, 7]], "u1"), alpha="straight")
    write_file("abgr.bmp", 1, 32, 3, struct.pack("<4I", 0xFF << 24, 0xFF0000, 0xFF00, 0xFF), bytes(range(8)),
               108)
    cases.is_refused("abgr.bmp", "masks")


def write_dpx(cases: Cases) -> None:
    def write_file(name: str, order: str, descriptor: int, bits: int, samples: np.ndarray,
                   turn: int = 0) -> None:
        start = struct.pack(f"{order}II8sI748x", 0x53445058, 2048, b"V2.0", 2048 + samples.nbytes)
        image = struct.pack(f"{order}HHII20x4BHHI", turn, 1, 8, 20, descriptor, 2, 2, bits, bits % 8 > 0, 0,
                            2048)
        stored = samples.astype(samples.dtype.newbyteorder(order)).tobytes()
        (cases / name).write_bytes((start + image).ljust(2048, b"\0") + stored)

    for order, ending in {">": "big", "<": "little"}.items():
        for bits in [8, 10, 12, 16]:
            rgb = noise("u1" if bits == 8 else "u2", 20, 8, 3, bits=bits)
            tens = (rgb.astype("u4") << [22, 12, 2]).sum(axis=2).astype("u4")
            words = tens if bits == 10 else rgb << -bits % 8
            write_file(f"{ending}{bits}.dpx", order, 50, bits, words)
            cases.loads(f"{ending}{bits}.dpx", rgb)
    for descriptor, channels in {6: 1, 51: 4}.items():
        write_file(f"channels{channels}.dpx", ">", descriptor, 16, noise("u2", 20, 8, channels))
        cases.loads(f"channels{channels}.dpx", noise("u2", 20, 8, channels))
    write_file("upwards.dpx", ">", 50, 16, rgb, turn=2)
    cases.loads("upwards.dpx", rgb[::-1])
    write_file("ycbcr.dpx", ">", 102, 16, rgb)
    cases.is_refused("ycbcr.dpx", "cbycr")
    cases.is_refused_when_cut("big16.dpx")


def write(cases: Cases) -> None:
    write_netpbm(cases)
    write_floats(cases)
    write_pillow_formats(cases)
    write_targa(cases)
    write_bmp(cases)
    write_dpx(cases)

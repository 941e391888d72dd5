"""PNG, APNG and GIF."""

import struct
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

from .listing import Cases, noise

KEEP, CLEAR, RESTORE = range(3)


def chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png_start(image: np.ndarray) -> bytes:
    height, width, channels = image.shape
    header = struct.pack(">IIBB3x", width, height, 8 * image.itemsize, [0, 4, 2, 6][channels - 1])
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header)


def png_rows(image: np.ndarray) -> bytes:
    return zlib.compress(b"".join(b"\0" + row.astype(row.dtype.newbyteorder(">")).tobytes() for row in image))


def write_png(path: Path, image: np.ndarray) -> None:
    """Pillow cannot write 16-bit colour."""
    path.write_bytes(png_start(image) + chunk(b"IDAT", png_rows(image)) + chunk(b"IEND", b""))


def write_apng(path: Path, frames: list[tuple], still: np.ndarray | None = None) -> None:
    """A frame is its pixels, left edge, top edge, disposal and whether it is blended."""
    parts = [png_start(frames[0][0]), chunk(b"acTL", struct.pack(">II", len(frames), 0))]
    if still is not None:
        parts.append(chunk(b"IDAT", png_rows(still)))
    sequence = iter(range(2 * len(frames)))
    for number, (pixels, left, top, disposal, is_blended) in enumerate(frames):
        area = (pixels.shape[1], pixels.shape[0], left, top)
        parts.append(chunk(b"fcTL",
                           struct.pack(">5IHHBB", next(sequence), *area, 1, 10, disposal, is_blended)))
        if number == 0 and still is None:
            parts.append(chunk(b"IDAT", png_rows(pixels)))
        else:
            parts.append(chunk(b"fdAT", struct.pack(">I", next(sequence)) + png_rows(pixels)))
    path.write_bytes(b"".join(parts) + chunk(b"IEND", b""))


def write_apngs(cases: Cases) -> None:
    red, veil, green, none = [200, 0, 0, 255], [0, 0, 100, 51], [0, 9, 0, 255], [0, 0, 0, 0]

    def row(*pixels: list[int]) -> np.ndarray:
        return np.array([pixels], "u1")

    write_apng(cases / "modes.png", [
        (row(red, red, red), 0, 0, KEEP, False), (row(veil), 1, 0, RESTORE, True),
        (row(veil), 2, 0, CLEAR, False), (row(green, none), 0, 0, KEEP, True), (row(veil), 2, 0, KEEP, True)])
    frames = [row(red, red, red), row(red, [160, 0, 20, 255], red), row(red, red, veil),
              row(green, red, none), row(green, red, veil)]
    cases.loads("modes.png", np.stack(frames), alpha="straight")
    cases.loads("modes.png#3", frames[3])

    deep = noise("u2", 3, 20, 30, 3)
    write_apng(cases / "still.png", [(frame, 0, 0, KEEP, True) for frame in deep[1:]], still=deep[0])
    cases.loads("still.png", deep[1:], "#still")
    cases.loads("still.png#still", deep[0])
    cases.is_refused_when_cut("still.png")
    write_apng(cases / "outside.png", [(row(red), 0, 0, KEEP, False), (row(red), 1, 0, KEEP, False)])
    cases.is_refused("outside.png", "outside")


def write_palettes(cases: Cases) -> None:
    indices, palette = noise("u1", 3, 20, 30, bits=4), noise("u1", 16, 3, seed=1)
    images = [Image.fromarray(frame, "P") for frame in indices]
    for image in images:
        image.putpalette(palette.tobytes())
    for extension in ["png", "tif", "gif"]:
        name = f"labels.{extension}"
        images[0].save(cases / name, save_all=True, append_images=images[1:], optimize=False, bits=8)
        colours = np.insert(palette, 3, 255, axis=1) if extension == "gif" else palette
        cases.loads(name, colours[indices], "--palette-indices")
        cases.loads(name, indices, "indices", palette_indices=True)
    for extension in ["bmp", "tga"]:
        images[0].save(cases / f"labels.{extension}")
        cases.loads(f"labels.{extension}", palette[indices[0]], "palette")
        cases.loads(f"labels.{extension}", indices[0], palette_indices=True)


def write_gif_disposals(cases: Cases) -> None:
    def frame(left: int, index: int, disposal: int) -> bytes:
        """One pixel, in which index 3 is transparent. Its codes are clear, the index and the end."""
        codes = struct.pack("<H", 4 | index << 3 | 5 << 6)
        control = b"!\xf9\4" + struct.pack("<BHBx", disposal << 2 | 1, 0, 3)
        return control + b"," + struct.pack("<4Hx", left, 0, 1, 1) + b"\2\2" + codes + b"\0"

    start = b"GIF89a" + struct.pack("<HHBxx", 2, 1, 0x81) + bytes(range(1, 13))
    frames = [frame(0, 0, 1), frame(0, 1, 3), frame(1, 2, 2), frame(0, 3, 1)]
    (cases / "disposals.gif").write_bytes(start + b"".join(frames) + b";")
    first, second, third, none = [1, 2, 3, 255], [4, 5, 6, 255], [7, 8, 9, 255], [0, 0, 0, 0]
    cases.loads("disposals.gif",
                np.array([[first, none], [second, none], [first, third], [first, none]], "u1"))
    cases.loads("disposals.gif#2", np.array([first, third], "u1"))


def write(cases: Cases) -> None:
    write_apngs(cases)
    write_palettes(cases)
    write_gif_disposals(cases)

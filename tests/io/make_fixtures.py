"""Writes the files that the tests of core/io read, with the libraries that users write theirs with.

Usage: make_fixtures.py FOLDER

The right values stand in the C++ tests, or for the files in FOLDER/cases in the listing beside them.
"""

import shutil
import struct
import sys
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from PIL import Image, ImageCms, ImageOps

from cases import write_cases
from cases.arrays import write_safetensors

ORIENTATION_TAG = 0x0112
ONE_TO_SIX = np.array([[1, 2, 3], [4, 5, 6]])


def ramp(dtype: str, *shape: int) -> np.ndarray:
    return np.arange(np.prod(shape)).reshape(shape).astype(dtype)


def noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(1).integers(0, 256, shape, dtype="u1")


def write_pillow_images(folder: Path) -> None:
    Image.fromarray(np.array([[0, 255, 256, 32768, 65535]], "i4")).save(folder / "sixteen.png")
    Image.fromarray(np.array([[[100, 0], [200, 255]]], "u1"), "LA").save(folder / "gray_alpha.png")
    palette = Image.fromarray(np.array([[0, 1]], "u1"), "P")
    palette.putpalette([255, 0, 0, 0, 255, 0])
    palette.save(folder / "palette.png", transparency=bytes([0, 128]))
    for extension in ["gif", "bmp", "tif"]:
        palette.save(folder / f"palette.{extension}")
    Image.new("CMYK", (8, 8), (0, 255, 255, 0)).save(folder / "cmyk.jpg", quality=100)
    jpeg = (folder / "cmyk.jpg").read_bytes()
    (folder / "padded.jpg").write_bytes(jpeg.replace(b"\xff\xda", b"\0\0\xff\xda", 1))
    Image.new("RGB", (10000, 10000), (10, 200, 90)).save(folder / "huge.jpg")

    bilevel = Image.fromarray(np.array([[True, False, True]]))
    for extension in ["png", "tif", "bmp", "pbm"]:
        bilevel.save(folder / f"bilevel.{extension}")
    translucent = Image.fromarray(np.array([[[200, 100, 50, 0], [200, 100, 50, 128]]], "u1"))
    for extension in ["png", "tif", "tga"]:
        translucent.save(folder / f"translucent.{extension}")
    # The WebP encoder clears the colour under an alpha of 0.
    Image.new("RGBA", (1, 1), (200, 100, 50, 3)).save(folder / "translucent.webp", lossless=True)

    frames = [Image.new("RGB", (1, 1), (level, 0, 0)) for level in (10, 20, 30)]
    frames[0].save(folder / "frames.webp", save_all=True, append_images=frames[1:], lossless=True)

    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    (folder / "profile.icc").write_bytes(profile)
    for extension in ["png", "jpg", "tif", "webp"]:
        Image.new("RGB", (4, 4)).save(folder / f"profile.{extension}", icc_profile=profile)

    (folder / "Öl 画像").mkdir()
    Image.fromarray(ramp("u1", 3, 5, 3)).save(folder / "Öl 画像" / "ä.PNG")


def write_orientations(folder: Path) -> None:
    for orientation in range(1, 9):
        image = Image.fromarray(ramp("u1", 2, 3, 3))
        exif = image.getexif()
        exif[ORIENTATION_TAG] = orientation
        for extension in ["png", "tif", "webp"]:
            image.save(folder / f"turned{orientation}.{extension}", exif=exif, lossless=True)
        with Image.open(folder / f"turned{orientation}.png") as stored:
            np.save(folder / f"turned{orientation}.npy", np.asarray(ImageOps.exif_transpose(stored)))


def write_tiffs(folder: Path) -> None:
    def write(name: str, values: np.ndarray, photometric: str = "minisblack", **options: Any) -> None:
        tifffile.imwrite(folder / name, values, photometric=photometric, **options)

    write("planar.tif", np.array([[[1, 2]], [[3, 4]], [[5, 6]]], "u2"), "rgb", planarconfig="separate")
    write("tiled.tif", ramp("f4", 17, 17), tile=(16, 16))
    write("pages.tif", ramp("u1", 3, 1, 2))
    write("unlike.tif", ramp("u1", 1, 2))
    write("unlike.tif", ramp("u2", 2, 2), append=True)
    write("volume.tif", ramp("u1", 2, 16, 16), volumetric=True, tile=(1, 16, 16))
    write("bands.tif", ramp("u2", 1, 2, 4), planarconfig="contig", extrasamples=[0, 0, 0])
    write("double.tif", np.array([[0.1, -2.5]]))
    write("white8.tif", np.array([[0, 55]], "u1"), "miniswhite")
    write("white16.tif", np.array([[0, 535]], "u2"), "miniswhite")
    write("cmyk.tif", np.array([[[0, 65535, 65535, 0]]], "u2"), "separated")
    write("planar_tiles.tif", np.moveaxis(ramp("i4", 17, 33, 3), 2, 0), "rgb", planarconfig="separate",
          tile=(16, 16), compression="zlib", byteorder=">")
    write("ycbcr.tif", np.array([[[10, 128, 128], [200, 128, 128]]], "u1"), "ycbcr",
          extratags=[(ORIENTATION_TAG, "H", 1, 2)])
    write("premultiplied.tif", np.array([[[100, 50, 25, 128]]], "u1"), "rgb", extrasamples=["assocalpha"])

    # tifffile needs imagecodecs to pack bits, so 0, 1, 2048 and 4095 are packed here and relabelled.
    write("twelve.tif", np.frombuffer(bytes.fromhex("000001800fff"), "u1").reshape(1, 6), metadata=None)
    with tifffile.TiffFile(folder / "twelve.tif", mode="r+b") as tiff:
        tiff.pages[0].tags["BitsPerSample"].overwrite(12)
        tiff.pages[0].tags["ImageWidth"].overwrite(4)


def write_netpbm(folder: Path) -> None:
    for white in [1000, 1023, 65535]:
        header = f"P5\n# a comment\n{white + 1} 1\n{white}\n".encode()
        (folder / f"up_to_{white}.pgm").write_bytes(header + ramp(">u2", white + 1).tobytes())
    (folder / "text.ppm").write_bytes(b"P3\r\n1 1\r\n4095\r\n0 256 4095")
    (folder / "shallow.pgm").write_bytes(b"P5 3 1 3\n\0\1\3")
    # The rows of a PFM run upwards.
    (folder / "float.pfm").write_bytes(b"Pf\n3 2\n-1.0\n" + ONE_TO_SIX[::-1].astype("<f4").tobytes())
    (folder / "float.hdr").write_bytes(b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\x80\x40\x20\x83")


def write_exr(path: Path, channels: dict[str, np.ndarray]) -> None:
    """One uncompressed row."""
    def attribute(name: str, kind: str, value: bytes) -> bytes:
        return f"{name}\0{kind}\0".encode() + struct.pack("<i", len(value)) + value

    names = sorted(channels)
    codes = {"uint32": 0, "float16": 1, "float32": 2}
    channel_list = b"".join(
        name.encode() + struct.pack("<xi4xii", codes[channels[name].dtype.name], 1, 1) for name in names)
    window = struct.pack("<4i", 0, 0, len(channels[names[0]]) - 1, 0)
    header = b"".join([
        b"v/1\x01\x02\0\0\0", attribute("channels", "chlist", channel_list + b"\0"),
        attribute("compression", "compression", b"\0"), attribute("lineOrder", "lineOrder", b"\0"),
        attribute("dataWindow", "box2i", window), attribute("displayWindow", "box2i", window), b"\0"])
    row = b"".join(channels[name].tobytes() for name in names)
    path.write_bytes(header + struct.pack("<Qii", len(header) + 8, 0, len(row)) + row)


def write_numpy_files(folder: Path) -> None:
    arrays = {
        "fortran": np.asfortranarray(ONE_TO_SIX.astype(">i2")),
        "fortran4": np.asfortranarray(ramp(">f4", 2, 3, 4, 5)),
        "scalar": np.array(2.5, "f4"),
        "vector": ramp("u1", 3),
        "rank5": ramp("u1", 2, 3, 1, 2, 5),
        "empty": np.zeros((0, 3), "f4"),
        "bool": np.array([[True, False]]),
        "f64": np.array([[0.1, 1e300]]),
        "f64_small": np.array([[0.1, 1e-300]]),
        "unsettled": ramp("u1", 2, 3, 4),
        "s64": np.array([[-2**31, 2**31 - 1]]),
        "s64_unsigned": np.array([[0, 2**32 - 1]]),
        "s64_wide": np.array([[-1, 2**31]]),
        "object": np.array([{}], object),
        "structured": np.zeros(2, [("x", "f4"), ("shape", "u1")]),
        "complex": np.zeros(2, "c8"),
    }
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)
    for version in [2, 3]:
        with open(folder / f"version{version}.npy", "wb") as file:
            np.lib.format.write_array(file, ONE_TO_SIX.astype("f2"), (version, 0))
    np.savez_compressed(folder / "two.npz", first=ONE_TO_SIX.astype("u1"), second=np.array([[0.5]]))


def write_files_to_cut(folder: Path) -> None:
    folder.mkdir()
    image = Image.fromarray(noise(48, 64, 3))
    for extension in ["png", "jpg", "tif", "bmp", "webp", "ppm", "gif", "tga"]:
        image.save(folder / f"noise.{extension}")
    image.save(folder / "progressive.jpg", progressive=True)
    image.save(folder / "lzw.tif", compression="tiff_lzw")
    image.save(folder / "pages.tif", save_all=True, append_images=[image] * 3, compression="tiff_lzw")
    tifffile.imwrite(folder / "stack.tif", noise(5, 48, 64), photometric="minisblack")
    tifffile.imwrite(folder / "tiles.tif", noise(48, 64), tile=(16, 16), compression="zlib")
    tifffile.imwrite(folder / "strips.tif", noise(48, 64), rowsperstrip=4, compression="zlib")
    write_exr(folder / "noise.exr", {"Y": noise(500).astype("f4")})
    np.save(folder / "noise.npy", image)
    np.savez_compressed(folder / "noise.npz", image)
    write_safetensors(folder / "noise.safetensors", {"noise": ("U8", noise(48, 64))})


def write_oversized_files(folder: Path) -> None:
    for name, shape in {"oversized": (2**40, 2**40), "hollow": (2**14, 2**14)}.items():
        with open(folder / f"{name}.npy", "wb") as file:
            header = {"descr": "<f4", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
    png = bytearray((folder / "sixteen.png").read_bytes())
    png[16:24] = struct.pack(">II", 500_000, 500_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (folder / "oversized.png").write_bytes(png)
    (folder / "oversized.pgm").write_bytes(b"P5 500000 500000 255\n0")
    tifffile.imwrite(folder / "oversized.tif", noise(2, 2), metadata=None)
    with tifffile.TiffFile(folder / "oversized.tif", mode="r+b") as tiff:
        for tag in ["ImageWidth", "ImageLength", "RowsPerStrip"]:
            tiff.pages[0].tags[tag].overwrite(500_000)


def main(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    write_pillow_images(folder)
    write_orientations(folder)
    write_tiffs(folder)
    write_netpbm(folder)
    write_exr(folder / "mixed.exr", {"Y": np.array([0.5, 2], "f2"), "id": np.array([7, 70000], "u4")})
    write_exr(folder / "depth.exr", {name: np.array([value], "f4") for value, name in enumerate("RGBZ")})
    write_exr(folder / "rgba.exr", {name: np.array([value], "f4") for value, name in enumerate("RGBA")})
    write_numpy_files(folder)
    write_safetensors(folder / "model.safetensors", {
        "conv1.weight": ("BF16", np.array([[0x3F80, 0xC0C9, 0x7F7F, 0x0001]], "<u2")),
        "conv1.bias": ("F32", np.array([0.25, -1], "<f4")),
        "packed": ("F4", ramp("u1", 2)),
    })
    write_files_to_cut(folder / "whole")
    write_oversized_files(folder)
    write_cases(folder / "cases")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""The dialects of TIFF: GDAL's, ImageJ's, OME's and DNG."""

import struct
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

from .listing import Cases, noise

DNG_TAGS = [(50706, "B", 4, (1, 4, 0, 0)), (271, "s", 0, "Maker"), (272, "s", 0, "Model")]
MOSAIC_TAGS = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]


def overwrite(path: Path, child: bool = False, **values: object) -> None:
    with tifffile.TiffFile(path, mode="r+b") as tiff:
        page = tiff.pages[0].pages[0] if child else tiff.pages[0]
        for name, value in values.items():
            page.tags[name].overwrite(value)


def write_gdal(cases: Cases) -> None:
    values = noise("i2", 32, 20)
    for nodata in [0, -9999]:
        tiles = iter([values[:16, :16], None, values[16:, :16], None])
        tifffile.imwrite(cases / f"sparse{nodata}.tif", tiles, shape=values.shape, dtype="i2", tile=(16, 16),
                         compression="zlib", extratags=[(42113, "s", 0, str(nodata))] if nodata else [])
        expected = np.where(np.arange(20) < 16, values, nodata).astype("i2")
        cases.loads(f"sparse{nodata}.tif", expected, "nodata value, -9999" if nodata else "")
    scale = '<GDALMetadata><Item name="SCALE" sample="0" role="scale">0.5</Item></GDALMetadata>'
    tifffile.imwrite(cases / "scaled.tif", values, extratags=[(42112, "s", 0, scale)])
    cases.loads("scaled.tif", values, "scale of 0.5")
    with tifffile.TiffWriter(cases / "pyramid.tif") as tiff:
        for page, kind in [(values[::4, ::4], 1), (values, 0), (values > 0, 4), (values[::2, ::2], 1)]:
            tiff.write(page, subfiletype=kind, photometric="mask" if kind == 4 else "minisblack",
                       metadata=None)
    cases.loads("pyramid.tif", values, "overviews")
    cases.loads("pyramid.tif#3", values[::2, ::2])


def write_stacks(cases: Cases) -> None:
    for dtype, order in [("u1", "<"), ("u2", ">"), ("f4", ">")]:
        name, stack = f"imagej_{dtype}.tif", noise(dtype, 2, 3, 2, 20, 30)
        tifffile.imwrite(cases / name, stack, imagej=True, truncate=True, byteorder=order,
                         metadata={"axes": "TZCYX"})
        cases.loads(name, stack.reshape(12, 20, 30), "2 time points × 3 slices × 2 channels")
    cases.loads("imagej_f4.tif#7", stack[1, 0, 1])
    cases.is_refused_when_cut("imagej_u2.tif")
    rgb = noise("u1", 5, 6, 7, 3)
    tifffile.imwrite(cases / "imagej_rgb.tif", rgb, imagej=True, truncate=True)
    cases.loads("imagej_rgb.tif", rgb)
    tifffile.imwrite(cases / "imagej_packed.tif", rgb[0], compression="zlib", metadata=None,
                     description="ImageJ=1.53\nimages=5\n")
    cases.is_refused("imagej_packed.tif", "stack of 5")
    planes = noise("u2", 3, 5, 7)
    tifffile.imwrite(cases / "metamorph.stk", planes[0], metadata=None, extratags=[(33629, "2I", 3, [1] * 6)])
    (cases / "metamorph.stk").write_bytes((cases / "metamorph.stk").read_bytes() + planes[1:].tobytes())
    cases.loads("metamorph.stk", planes)
    tifffile.imwrite(cases / "shaped.tif", stack, photometric="minisblack", truncate=True)
    cases.loads("shaped.tif", stack.reshape(12, 20, 30), "2×3×2×20×30")
    tifffile.imwrite(cases / "stack.ome.tif", stack, photometric="minisblack", metadata={"axes": "CZTYX"})
    cases.loads("stack.ome.tif", stack.reshape(12, 20, 30), "2 channels × 3 slices × 2 time points")


def write_colours(cases: Cases) -> None:
    for dtype in ["u1", "u2"]:
        indices = noise(dtype, 5, 7)
        palette = noise("u2", np.iinfo(dtype).max + 1, 3)
        tifffile.imwrite(cases / f"palette_{dtype}.tif", indices, photometric="palette", colormap=palette.T)
        cases.loads(f"palette_{dtype}.tif", palette[indices], "16-bit")
        cases.loads(f"palette_{dtype}.tif", indices, palette_indices=True)
    for kind, alpha in enumerate(["absent", "premultiplied", "straight"]):
        tifffile.imwrite(cases / f"{alpha}.tif", noise("u2", 5, 7, 4), photometric="rgb", extrasamples=[kind])
        cases.loads(f"{alpha}.tif", noise("u2", 5, 7, 4), alpha=alpha)
    Image.fromarray(noise("u1", 5, 7, 4)).save(cases / "untagged.tif")
    untagged = (cases / "untagged.tif").read_bytes().replace(struct.pack("<2H", 338, 3), b"\xe8\xfd\3\0")
    (cases / "untagged.tif").write_bytes(untagged)
    cases.loads("untagged.tif", noise("u1", 5, 7, 4), alpha="unstated")
    flat = Image.new("RGB", (40, 20), (200, 100, 50))
    flat.convert("YCbCr").save(cases / "jpeg.tif", compression="jpeg")
    cases.loads("jpeg.tif", np.asarray(flat), tolerance=2)
    tifffile.imwrite(cases / "lab.tif", np.array([[[0, 0, 0]]], "u1"), photometric="cielab")
    cases.loads("lab.tif", np.zeros(3, "u1"), "lab")
    tifffile.imwrite(cases / "lab16.tif", noise("u2", 5, 7, 3), photometric="cielab")
    cases.is_refused("lab16.tif", "photometric")
    tifffile.imwrite(cases / "codec.tif", noise("u1", 5, 7))
    overwrite(cases / "codec.tif", Compression=34712)
    cases.is_refused("codec.tif", "compression 34712")


def lossless_jpeg(tile: np.ndarray) -> bytes:
    """As in DNG, two columns are the two components of a pixel. Every Huffman code has five bits."""
    pixels = tile.astype(int).reshape(len(tile), -1, 2)
    predicted = np.roll(pixels, 1, axis=1)
    predicted[:, 0] = np.roll(pixels[:, 0], 1, axis=0)
    predicted[0, 0] = 1 << 11
    bits = ""
    for step in (pixels - predicted).ravel().tolist():
        size = abs(step).bit_length()
        bits += f"{size:05b}" + (f"{step if step > 0 else step + (1 << size) - 1:0{size}b}" if size else "")
    bits += "1" * (-len(bits) % 8)
    segments = {0xC3: struct.pack(">BHHB", 12, *pixels.shape) + b"\0\x11\0\1\x11\0",
                0xC4: bytes([0, 0, 0, 0, 0, 13] + [0] * 11 + list(range(13))), 0xDA: b"\2\0\0\1\0\1\0\0"}
    header = b"".join(struct.pack(">BBH", 0xFF, code, len(data) + 2) + data
                      for code, data in segments.items())
    scan = int(bits, 2).to_bytes(len(bits) // 8, "big").replace(b"\xff", b"\xff\0")
    return b"\xff\xd8" + header + scan + b"\xff\xd9"


def write_dng(cases: Cases) -> None:
    mosaic = noise("u2", 48, 64, bits=12)
    padded = np.pad(mosaic, ((0, 16), (0, 0)))
    tiles = (lossless_jpeg(padded[y:y + 32, x:x + 32]) for y in (0, 32) for x in (0, 32))
    linearization = (50712, "H", 4096, tuple(range(0, 8192, 2)))
    forms = {"tiled": (mosaic, {}), "deflate": (mosaic, {"compression": "zlib", "predictor": True}),
             "jpeg": (tiles, {"compression": "zlib", "shape": mosaic.shape, "dtype": "u2"})}
    for name, (data, options) in forms.items():
        with tifffile.TiffWriter(cases / f"{name}.dng") as tiff:
            tiff.write(noise("u1", 6, 8, 3), subfiletype=1, subifds=1, extratags=DNG_TAGS, metadata=None)
            tiff.write(data, photometric="cfa", tile=(32, 32), extratags=[*MOSAIC_TAGS, linearization],
                       metadata=None, **options)
        cases.loads(f"{name}.dng", mosaic, "raw values")
    overwrite(cases / "jpeg.dng", child=True, Compression=7)
    cases.loads("jpeg.dng#0", noise("u1", 6, 8, 3))
    cases.is_refused_when_cut("jpeg.dng")
    (cases / "camera.nef").write_bytes((cases / "tiled.dng").read_bytes())
    cases.is_refused("camera.nef", "camera raw")


def write(cases: Cases) -> None:
    write_gdal(cases)
    write_stacks(cases)
    write_colours(cases)
    write_dng(cases)

from typing import Any

import numpy as np
from pydicom import encaps, uid
from pydicom.dataset import Dataset, FileMetaDataset

from .jpeg2000 import encode_jpeg2000
from .listing import Cases, noise, run


def write_dicom(cases: Cases, name: str, frames: np.ndarray, syntax: str = uid.ExplicitVRLittleEndian,
                **elements: Any) -> None:
    """`frames` is nhwc. The elements replace those that describe it."""
    data = Dataset()
    data.file_meta = FileMetaDataset()
    data.file_meta.TransferSyntaxUID = syntax
    data.is_little_endian, data.is_implicit_VR = syntax != uid.ExplicitVRBigEndian, False
    data.SOPClassUID, data.SOPInstanceUID = uid.SecondaryCaptureImageStorage, "1.2.3"
    data.NumberOfFrames, data.Rows, data.Columns, data.SamplesPerPixel = frames.shape
    data.PhotometricInterpretation = "RGB" if frames.shape[3] == 3 else "MONOCHROME2"
    data.PlanarConfiguration, data.PixelRepresentation = 0, int(frames.dtype.kind == "i")
    data.BitsAllocated = data.BitsStored = 8 * frames.itemsize
    data.HighBit = elements.get("BitsStored", data.BitsStored) - 1
    setattr(data, "FloatPixelData" if frames.dtype.kind == "f" else "PixelData", frames.tobytes())
    data.update(elements)
    data.save_as(cases / name, write_like_original=False)


def write_gray(cases: Cases) -> None:
    for dtype in ["u1", "i1", "u2", "i2", "u4", "i4", "f4"]:
        write_dicom(cases, f"{dtype}.dcm", noise(dtype, 3, 5, 7, 1))
        cases.loads(f"{dtype}.dcm", noise(dtype, 3, 5, 7, 1))
    values = noise("i2", 1, 40, 30, 1, bits=12)
    write_dicom(cases, "overlay.dcm", values & 0x0FFF | 0x5000, BitsStored=12)
    cases.loads("overlay.dcm", values, "12-bit")
    write_dicom(cases, "high.dcm", values << 4, BitsStored=12, HighBit=15)
    cases.loads("high.dcm", values)
    write_dicom(cases, "big.dcm", values.astype(">i2"), uid.ExplicitVRBigEndian)
    cases.loads("big.dcm", values)
    write_dicom(cases, "IM0001", values, RescaleSlope=2, RescaleIntercept=-1024)
    cases.loads("IM0001", values, "intercept of -1024")
    write_dicom(cases, "negative.dcm", values, PhotometricInterpretation="MONOCHROME1")
    cases.loads("negative.dcm", values, "0 is white")
    cases.is_refused_when_cut("high.dcm")
    write_dicom(cases, "short.dcm", values, NumberOfFrames=2)
    cases.is_refused("short.dcm", "declares 2 frames")
    write_dicom(cases, "bits.dcm", values, BitsAllocated=1, BitsStored=1)
    cases.is_refused("bits.dcm", "1-bit")


def write_colour(cases: Cases) -> None:
    rgb = noise("u1", 2, 6, 8, 3)
    write_dicom(cases, "rgb.dcm", rgb)
    write_dicom(cases, "planar.dcm", rgb, PlanarConfiguration=1, PixelData=np.moveaxis(rgb, 3, 1).tobytes())
    cases.loads("rgb.dcm", rgb)
    cases.loads("planar.dcm", rgb)
    pair = np.array([[[[254, 0, 0], [255, 24, 24]]]], "u1")
    write_dicom(cases, "ybr.dcm", pair, PhotometricInterpretation="YBR_FULL_422",
                PixelData=bytes([76, 100, 85, 255]))
    cases.loads("ybr.dcm", pair, "ycbcr")

    indices, palette = noise("u1", 1, 6, 8, 1), noise("u2", 256, 3)
    tables = {}
    for channel, colour in enumerate(["Red", "Green", "Blue"]):
        tables[f"{colour}PaletteColorLookupTableDescriptor"] = [256, 0, 16]
        tables[f"{colour}PaletteColorLookupTableData"] = palette[:, channel].tobytes()
    write_dicom(cases, "palette.dcm", indices, PhotometricInterpretation="PALETTE COLOR", **tables)
    cases.loads("palette.dcm", palette[indices], "palette")
    cases.loads("palette.dcm", indices, palette_indices=True)


def write_compressed(cases: Cases) -> None:
    sources = {"i2": noise("i2", 3, 5, 7, 1), "rgb": noise("u1", 2, 6, 8, 3)}
    for source, values in sources.items():
        for command in [["dcmcrle"], ["dcmcjpeg"], ["dcmcjpls"], ["dcmconv", "+td"]]:
            run(*command, cases / f"{source}.dcm", cases / f"{command[0]}_{source}.dcm")
            cases.loads(f"{command[0]}_{source}.dcm", values)
    flat = np.full((1, 16, 16, 3), [200, 100, 50], "u1")
    write_dicom(cases, "flat.dcm", flat)
    run("dcmcjpeg", "+eb", cases / "flat.dcm", cases / "baseline.dcm")
    cases.loads("baseline.dcm", flat, tolerance=2)

    frames = sources["i2"]
    streams = [encode_jpeg2000(cases / "frame.j2k", frame, 16) for frame in frames]
    write_dicom(cases, "jpeg2000.dcm", frames, uid.JPEG2000Lossless, PixelData=encaps.encapsulate(streams, 2))
    cases.loads("jpeg2000.dcm", frames)
    write_dicom(cases, "video.dcm", frames, "1.2.840.10008.1.2.4.102", PixelData=encaps.encapsulate([b"ab"]))
    cases.is_refused("video.dcm", "mpeg")


def write(cases: Cases) -> None:
    write_gray(cases)
    write_colour(cases)
    write_compressed(cases)

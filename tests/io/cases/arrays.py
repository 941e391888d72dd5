"""Narrow floats, what pandas writes, and the formats that are refused by name."""

import json
import struct
import zipfile
from pathlib import Path

import numpy as np
import onnx.numpy_helper
import pandas as pd
import scipy.io

from .listing import Cases, noise


def write_safetensors(path: Path, tensors: dict[str, tuple[str, np.ndarray]]) -> None:
    header, values = {}, b""
    for name, (dtype, array) in tensors.items():
        offsets = [len(values), len(values) + array.nbytes]
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": offsets}
        values += array.tobytes()
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + values)


def write_npy(path: Path, descr: str, codes: np.ndarray) -> None:
    with open(path, "wb") as file:
        np.lib.format.write_array_header_1_0(file,
                                             {"descr": descr, "fortran_order": False, "shape": codes.shape})
        file.write(codes.tobytes())


def write_narrow_floats(cases: Cases) -> None:
    codes = np.array([0x00, 0x01, 0x38, 0x7C, 0x7E, 0x7F, 0x80, 0xC4, 0xFF], "u1")
    nan, inf = np.nan, np.inf
    kinds = {
        "F8_E4M3": [0, 2**-9, 1, 384, 448, nan, -0.0, -3, nan],
        "F8_E4M3FNUZ": [0, 2**-10, 0.5, 192, 224, 240, nan, -1.5, -240],
        "F8_E5M2": [0, 2**-16, 0.5, inf, nan, nan, -0.0, -4, nan],
        "F8_E5M2FNUZ": [0, 2**-17, 0.25, 32768, 49152, 57344, nan, -2, -57344],
        "F8_E8M0": [2**-127, 2**-126, 2**-71, 0.125, 0.5, 1, 2, 2.0**69, nan],
    }
    write_safetensors(cases / "float8.safetensors", {kind: (kind, codes) for kind in kinds})
    for kind, values in kinds.items():
        cases.loads(f"float8.safetensors#{kind}", np.array(values, "f4"), kind.lower())
    write_npy(cases / "e5m2.npy", "<f1", codes)
    cases.loads("e5m2.npy", np.array(kinds["F8_E5M2"], "f4"))
    write_npy(cases / "void1.npy", "<V1", codes)
    cases.is_refused("void1.npy", "float8")
    write_npy(cases / "void2.npy", "<V2", np.array([0x3F80, 0xC040], "<u2"))
    cases.loads("void2.npy", np.array([1, -3], "f4"), "bfloat16")


def write_pandas_tables(cases: Cases) -> None:
    values = noise("i1", 4, 3).astype("f4") / 4
    names, pairs = ["a", "b", "c"], pd.MultiIndex.from_product([[1, 2], [7, 8]])
    levels = pd.MultiIndex.from_product([["x"], range(3)])
    days = pd.date_range("2024-01-01", periods=4)
    frames = {
        "numbered": {}, "named": {"columns": names}, "years": {"columns": [1990, 2000, 2010]},
        "filtered": {"index": [3, 5, 8, 13]}, "words": {"index": list("wxyz")}, "days": {"index": days},
        "pairs": {"index": pairs}, "named_pairs": {"index": pairs, "columns": names},
        "levels": {"columns": levels}, "named_index": {"index": pd.RangeIndex(4, name="id")},
        "named_levels": {"index": pairs.set_names(["run", "trial"])},
        "levels_and_name": {"columns": levels, "index": pd.RangeIndex(4, name="id")},
    }
    for name, labels in frames.items():
        for extension, separator in {"csv": ",", "tsv": "\t"}.items():
            pd.DataFrame(values, **labels).to_csv(cases / f"{name}.{extension}", sep=separator)
            cases.loads(f"{name}.{extension}", values, "index")
    pd.DataFrame(values, days.rename("day"), names).to_csv(cases / "named_days.csv")
    cases.loads("named_days.csv", values)
    pd.Series([5, 25, 0]).to_csv(cases / "series.csv")
    cases.loads("series.csv", np.array([5, 25, 0], "f4"))
    pd.DataFrame(values[:1]).to_csv(cases / "one_row.csv")
    cases.loads("one_row.csv", values[0])
    # Nothing tells a named index from a named column.
    pd.DataFrame(values, pd.RangeIndex(4, name="id"), names).to_csv(cases / "all_named.csv")
    cases.loads("all_named.csv", np.column_stack([range(4), values]).astype("f4"), "counts the rows")
    pd.DataFrame(np.where(values > 0, values, np.nan)).to_csv(cases / "gaps.csv")
    cases.is_refused("gaps.csv", "a cell is empty")
    pd.DataFrame(values).assign(last=np.nan).to_csv(cases / "no_last.csv")
    cases.is_refused("no_last.csv", "line 2: a cell is empty")
    pd.DataFrame(values).to_csv(cases / "no_index.csv", index=False)
    cases.loads("no_index.csv", np.vstack([range(3), values]).astype("f4"), "counts the columns")


def write_refused(cases: Cases) -> None:
    scipy.io.savemat(cases / "workspace.mat", {"a": np.eye(2)})
    cases.is_refused("workspace.mat", "scipy.io.loadmat")
    for name in ["model.pt", "model.npz"]:
        with zipfile.ZipFile(cases / name, "w") as archive:
            archive.writestr("model/data.pkl", b"")
        cases.is_refused(name, "pytorch")
    starts = {"data.h5": (b"\x89HDF\r\n\x1a\n", "h5py"), "data.png": (b"\x89HDF\r\n\x1a\n", "hdf5"),
              "clip.mp4": (b"\0\0\0\x18ftypisom", "video"), "texture.dds": (b"DDS |\0\0\0", "dds"),
              "scan.cin": (b"\x80\x2a\x5f\xd7", "cineon"), "app.ico": (b"\0\0\1\0", "icon")}
    for name, (start, says) in starts.items():
        (cases / name).write_bytes(start + bytes(64))
        cases.is_refused(name, says)


def write_tensor_proto(cases: Cases) -> None:
    values = noise("i2", 2, 3, 4, 5)
    (cases / "tensor.pb").write_bytes(onnx.numpy_helper.from_array(values).SerializeToString())
    cases.loads("tensor.pb", values)


def write(cases: Cases) -> None:
    write_tensor_proto(cases)
    write_narrow_floats(cases)
    write_pandas_tables(cases)
    write_refused(cases)

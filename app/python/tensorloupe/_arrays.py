"""Files and arrays, and the engine's tensors for them."""

import os
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._engine import native
from ._messages import warn_of, with_python_errors

Path: TypeAlias = str | os.PathLike[str]
# A path, an array, a CPU tensor with DLPack, or whatever else NumPy makes an array of.
Values: TypeAlias = Any
Alpha: TypeAlias = Literal["straight", "premultiplied", "absent"]

CPU_MEMORY = (1, 3)  # DLPack's codes for ordinary and pinned memory.


def is_path(values: Values) -> bool:
    return isinstance(values, (str, os.PathLike))


def read_file(path: Path, options: native.InputOptions, is_compared: bool = False) -> native.Tensor:
    try:
        return native.load(path, options, is_compared)
    except ValueError as error:
        name = os.fspath(path)
        if name.startswith("@") or os.path.exists(name) or os.path.exists(name.rpartition("#")[0]):
            raise
        raise FileNotFoundError(str(error)) from None


def readable(values: Values) -> object:
    """The same values as something that the native module can read in place."""
    if not isinstance(values, np.ndarray) and hasattr(values, "__dlpack__"):
        if values.__dlpack_device__()[0] not in CPU_MEMORY:
            raise ValueError("the tensor is not in the CPU's memory; copy it there first")
        return values.detach() if getattr(values, "requires_grad", False) else values
    if isinstance(values, np.ma.MaskedArray) and np.any(values.mask):
        raise ValueError("the array has masked values; say what they are with filled()")
    array = np.asarray(values)
    if array.dtype.name.startswith(("bfloat16", "float8")):
        return array.astype(np.float32)
    if array.dtype.kind not in "biuf" or array.itemsize > 8:
        raise TypeError(f"the array must hold integers or floats of up to 64 bits, not {array.dtype}")
    return (
        array if array.dtype.isnative and array.flags.aligned else array.astype(array.dtype.newbyteorder("="))
    )


def tensor_of(
    values: Values, layout: str | None = None, alpha: Alpha | None = None, is_compared: bool = False
) -> native.Tensor:
    """An array of ours keeps what its file or its chain said of it: its layout, its alpha and its profile."""
    own = values.base if isinstance(values, np.ndarray) else None
    if is_path(values):
        tensor = read_file(values, native.InputOptions(layout, None, False, False), is_compared)
    elif (
        isinstance(own, native.Tensor)
        and layout in (None, own.layout)
        and not alpha
        and is_whole(values, own)
    ):
        tensor = own.again(is_compared)
    else:
        tensor = native.from_array(readable(values), layout, alpha, is_compared)
    warn_of(tensor.notes)
    return tensor


def is_whole(array: NDArray[Any], tensor: native.Tensor) -> bool:
    """An array's shape and type can be changed in place."""
    stored = tensor.__array_interface__
    return bool(
        array.shape == stored["shape"] and array.dtype == stored["typestr"] and array.flags.c_contiguous
    )


@with_python_errors
def load(
    path: Path,
    *,
    layout: str | None = None,
    raw: str | None = None,
    stored_orientation: bool = False,
    palette_indices: bool = False,
) -> NDArray[Any]:
    """Reads an image or a tensor exactly, in its own type.

    Args:
        path: A file, "FILE#name" for one of several arrays in it, or "@sample".
        layout: Its axes, such as "nchw", in place of the guess.
        raw: How to read a file with no header, such as "dtype=f16 shape=1,3,224,224".
        stored_orientation: Ignore the EXIF orientation.
        palette_indices: Load a palette image's indices, not their colours.
    """
    tensor = read_file(path, native.InputOptions(layout, raw, stored_orientation, palette_indices))
    warn_of(tensor.notes)
    return np.asarray(tensor)


@with_python_errors
def save(
    path: Path,
    array: Values,
    *,
    layout: str | None = None,
    alpha: Alpha | None = None,
    quality: int | None = None,
) -> None:
    """Writes the format of the extension, whole or not at all. It refuses values that the format cannot hold.

    Args:
        layout, alpha: As for Pipeline.run.
        quality: For JPEG and WebP, from 1 to 100.
    """
    if not is_path(path):
        raise TypeError("save takes the path first and then the array, as numpy.save does")
    if quality is not None and not 1 <= quality <= 100:
        raise ValueError(f"quality must be from 1 to 100, not {quality}")
    warn_of(native.save(tensor_of(array, layout, alpha), path, quality))

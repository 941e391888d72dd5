"""Loads the native module, or says which system packages it lacks."""

import ctypes
import json
from pathlib import Path

FOLDER = Path(__file__).parent


def with_missing_packages(error: ImportError) -> ImportError:
    missing = set()
    for library, package in json.loads((FOLDER / "_libraries.json").read_text()).items():
        try:
            ctypes.CDLL(library)
        except OSError:
            missing.add(package)
    advice = f". On Debian: sudo apt install {' '.join(sorted(missing))}" if missing else ""
    return ImportError(f"{error}{advice}")


try:
    from . import _native as native
except ImportError as error:
    raise with_missing_packages(error) from None

native.set_library_folder(FOLDER / "lib" / "tensorloupe")
VERSION = native.version

__all__ = ["FOLDER", "VERSION", "native", "with_missing_packages"]

"""NVIDIA Performance Primitives, called on PyTorch's buffers."""

import ctypes
import os

import numpy as np
import torch

from peer_torch import time_on_gpu

REPLICATE = 2


class Pair(ctypes.Structure):
    _fields_ = [("x", ctypes.c_int), ("y", ctypes.c_int)]


class StreamContext(ctypes.Structure):
    _fields_ = [
        ("stream", ctypes.c_void_p),
        ("device", ctypes.c_int),
        ("multiprocessors", ctypes.c_int),
        ("threads_per_multiprocessor", ctypes.c_int),
        ("threads_per_block", ctypes.c_int),
        ("shared_memory", ctypes.c_size_t),
        ("major", ctypes.c_int),
        ("minor", ctypes.c_int),
        ("flags", ctypes.c_uint),
        ("reserved", ctypes.c_int),
    ]


def address(tensor):
    return ctypes.c_void_p(tensor.data_ptr())


class Npp:
    name = "NPP"

    def __init__(self, is_gpu):
        if not is_gpu:
            raise ImportError("NPP needs an NVIDIA GPU")
        folder = os.environ.get("CUDA_HOME", "/usr/local/cuda") + "/lib64"
        self.libraries = {
            part: ctypes.CDLL(f"{folder}/libnpp{part}.so", ctypes.RTLD_GLOBAL)
            for part in ("c", "icc", "idei", "if")
        }
        self.libraries["c"].nppGetLibVersion.restype = ctypes.POINTER(Pair)
        version = self.libraries["c"].nppGetLibVersion().contents
        self.version = f"{version.x}.{version.y}"
        gpu = torch.cuda.get_device_properties(0)
        self.context = StreamContext(
            None,
            0,
            gpu.multi_processor_count,
            gpu.max_threads_per_multi_processor,
            1024,
            48 << 10,
            gpu.major,
            gpu.minor,
        )

    time = staticmethod(time_on_gpu)

    def call(self, part, name, *arguments):
        status = getattr(self.libraries[part], f"nppi{name}_Ctx")(*arguments, self.context)
        if status < 0:
            raise RuntimeError(f"nppi{name} failed with {status}")

    def whole(self, images, to, part, name, *extra):
        """The batch as one tall image of one channel."""
        source = torch.as_tensor(images, device="cuda").flatten(2).flatten(0, 1)
        output = torch.empty_like(source, dtype=to)
        rows, length = source.shape
        return (
            lambda: self.call(
                part,
                name,
                address(source),
                length * source.itemsize,
                address(output),
                length * output.itemsize,
                Pair(length, rows),
                *extra,
            ),
            lambda: output.cpu().numpy(),
        )

    def lut(self, images, table):
        self.table = torch.as_tensor(table, device="cuda")
        return self.whole(images, torch.uint8, "icc", "LUTPalette_8u_C1R", address(self.table), 8)

    def depth_convert(self, images, to):
        if to == "u16":
            return self.whole(images, torch.uint16, "idei", "Convert_8u16u_C1R")
        return self.whole(images, torch.uint8, "idei", "Convert_16u8u_C1R")

    def filter2d(self, images, kernel):
        """Its fastest filter leaves borders to the caller, so the batch gets spare rows around it."""
        self.kernel = torch.as_tensor(kernel[::-1, ::-1].copy(), device="cuda")
        side = len(kernel)
        width = images.shape[2]
        rows = torch.as_tensor(images, device="cuda").flatten(0, 1)
        source = torch.cat([rows[:side], rows, rows[:side]])[side:-side]
        output = torch.empty_like(source)
        return (
            lambda: self.call(
                "if",
                "Filter32f_8u_C3R",
                address(source),
                3 * width,
                address(output),
                3 * width,
                Pair(width, len(source)),
                address(self.kernel),
                Pair(side, side),
                Pair(side // 2, side // 2),
            ),
            lambda: output.cpu().numpy(),
        )

    def gaussian_blur(self, images, sigma, radius):
        taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
        self.kernel = torch.as_tensor(np.float32(taps / taps.sum()), device="cuda")
        source = torch.as_tensor(images, device="cuda").flatten(0, 1)
        output = torch.empty_like(source)
        size = Pair(source.shape[1], len(source))
        return (
            lambda: self.call(
                "if",
                "FilterGaussAdvancedBorder_8u_C3R",
                address(source),
                3 * size.x,
                size,
                Pair(0, 0),
                address(output),
                3 * size.x,
                size,
                len(taps),
                address(self.kernel),
                REPLICATE,
            ),
            lambda: output.cpu().numpy(),
        )

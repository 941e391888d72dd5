"""What is timed: an input and a chain."""

from dataclasses import dataclass, field, replace

import numpy as np

MEAN = (0.485, 0.456, 0.406)
STD = (0.229, 0.224, 0.225)
TYPES = {"u8": np.uint8, "u16": np.uint16, "f16": np.float16, "f32": np.float32}


@dataclass(frozen=True)
class Workload:
    name: str
    # The peers' function of this name does the same work.
    task: str
    # Batch, height, width, channels.
    size: tuple
    steps: tuple
    dtype: str = "u8"
    layout: str = "nhwc"
    settings: dict = field(default_factory=dict)
    # How far a peer's output may be from ours, and the border that it need not compute.
    tolerance: float = 0
    margin: int = 0
    # Instead of peers: the workload whose throughput this one is compared with.
    baseline: str = ""

    def input(self):
        """As nhwc, whatever the layout."""
        random = np.random.default_rng(1)
        if self.dtype.startswith("f"):
            return random.standard_normal(self.size, np.float32).astype(TYPES[self.dtype])
        dtype = np.dtype(TYPES[self.dtype])
        return np.frombuffer(
            bytearray(random.bytes(int(np.prod(self.size)) * dtype.itemsize)), dtype
        ).reshape(self.size)

    def work(self):
        return np.prod(self.size, dtype=float) * (
            len(self.settings["weights"]) if self.task == "conv2d" else 1
        )


def lut(size):
    table = np.random.default_rng(2).permutation(256).astype(np.uint8)
    return Workload("lut", "lut", size, ({"op": "lut", "table": table},), settings={"table": table})


def depth_convert(size, source, to):
    return Workload(
        f"depth_convert {source}→{to}",
        "depth_convert",
        size,
        ({"op": "depth_convert", "to": to},),
        source,
        settings={"to": to},
    )


def normalize(size):
    step = {"op": "normalize", "mean": (MEAN * 2)[: size[3]], "std": (STD * 2)[: size[3]]}
    return Workload("normalize", "normalize", size, (step,), tolerance=0.004)


def space_to_batch(size):
    return Workload("space_to_batch 2×2", "space_to_batch", size, ({"op": "space_to_batch"},))


def fused(size):
    steps = lut(size).steps + normalize(size).steps + space_to_batch(size).steps
    return Workload(
        "lut, normalize, space_to_batch", "fused", size, steps, settings=lut(size).settings, tolerance=0.004
    )


def filter2d(size, side):
    kernel = np.random.default_rng(3).random((side, side), np.float32)
    kernel /= kernel.sum()
    return Workload(
        f"filter {side}×{side}",
        "filter2d",
        size,
        ({"op": "filter", "kernel": kernel},),
        settings={"kernel": kernel},
        tolerance=1,
        margin=side // 2,
    )


def gaussian_blur(size, radius):
    settings = {"sigma": radius / 3, "radius": radius}
    # The peers round to 8 bits between their passes, or round their weights.
    return Workload(
        f"gaussian_blur radius {radius}",
        "gaussian_blur",
        size,
        ({"op": "gaussian_blur", **settings},),
        settings=settings,
        tolerance=2,
        margin=radius,
    )


def conv2d(dtype, batch, inputs, outputs, side, taps, stride, groups=1):
    shape = (outputs, inputs // groups, taps, taps)
    weights = (np.random.default_rng(4).standard_normal(shape) / (taps * shape[1] ** 0.5)).astype(
        TYPES[dtype]
    )
    step = {"op": "conv2d", "weights": weights, "strides": stride, "pads": taps // 2, "groups": groups}
    kind = "conv2d" if groups == 1 else "depthwise"
    return Workload(
        f"{kind} {dtype} {batch}×{side}² {inputs}→{outputs} {taps}×{taps}/{stride}",
        "conv2d",
        (batch, side, side, inputs),
        (step,),
        dtype,
        settings={"weights": weights, "stride": stride, "pad": taps // 2},
        tolerance=0.02 if dtype == "f16" else 0.001,
    )


def matmul(dtype, count, rows, depth, columns):
    b = (np.random.default_rng(6).standard_normal((1, count, depth, columns)) / depth**0.5).astype(
        TYPES[dtype]
    )
    return Workload(
        f"matmul {dtype} {count}× {rows}×{depth}×{columns}",
        "matmul",
        (1, count, rows, depth),
        ({"op": "load", "name": "b", "file": b, "layout": "nhwc"}, {"op": "matmul", "from": ["input", "b"]}),
        dtype,
        settings={"b": b},
        tolerance=0.02 if dtype == "f16" else 0.001,
    )


LAYERS = [
    (16, 3, 64, 224, 7, 2),
    (1, 3, 16, 2048, 3, 1),
    (16, 64, 64, 56, 3, 1),
    (16, 128, 128, 28, 3, 1),
    (16, 256, 256, 14, 3, 1),
    (16, 256, 64, 56, 1, 1),
    (1, 64, 64, 1024, 3, 1),
    (64, 256, 256, 56, 3, 1),
]


def image_workloads(size):
    return [
        lut(size),
        depth_convert(size, "u8", "u16"),
        depth_convert(size, "u16", "u8"),
        normalize(size),
        space_to_batch(size),
        fused(size),
        *(filter2d(size, side) for side in (3, 5, 9)),
        *(gaussian_blur(size, radius) for radius in (2, 15)),
    ]


def main_workloads(is_gpu):
    if is_gpu:
        return image_workloads((4, 4320, 7680, 3)) + [conv2d("f16", *layer) for layer in LAYERS]
    return image_workloads((1, 2160, 3840, 3)) + [conv2d("f32", *layer) for layer in LAYERS[:5]]


def layout_workloads(is_gpu):
    """The layers of batch 16 in other layouts, each after its baseline, and on a GPU in f32."""
    layers = [layer for layer in LAYERS if layer[0] == 16]
    found = []
    for usual in (conv2d("f16" if is_gpu else "f32", *layer) for layer in layers):
        found += [usual] + [
            replace(usual, name=f"{usual.name} {layout}", layout=layout, baseline=usual.name)
            for layout in ("nchw", "hwcn")
        ]
    return found + [conv2d("f32", *layer) for layer in layers if is_gpu]


def network_layer_workloads(is_gpu):
    """ResNet-50's layers without stride and the 3×3 ones with it, at two batch sizes, and an upscaler's."""
    layers = []
    for narrow, side in ((64, 56), (128, 28), (256, 14), (512, 7)):
        wide = 4 * narrow
        layers += [(narrow, narrow, side, 3, 1), (narrow, wide, side, 1, 1), (wide, narrow, side, 1, 1)]
        layers += [(narrow, narrow, 2 * side, 3, 2)] if narrow > 64 else []
    batches = [(batch, *layer) for batch in (1, 32) for layer in layers] + [(1, 64, 64, 720, 3, 1)]
    return [conv2d("f16" if is_gpu else "f32", *layer) for layer in batches]


def depthwise_workloads(is_gpu):
    """Layers of MobileNet and EfficientNet."""
    layers = [
        (32, 32, 112, 3, 1),
        (32, 144, 56, 3, 1),
        (32, 96, 112, 3, 2),
        (32, 480, 14, 3, 1),
        (1, 144, 56, 3, 1),
    ]
    layers += [
        (32, 240, 28, 5, 1),
        (32, 144, 56, 5, 2),
        (32, 672, 14, 5, 1),
        (32, 960, 7, 5, 1),
        (1, 240, 28, 5, 1),
    ]
    return [
        conv2d("f16" if is_gpu else "f32", batch, channels, channels, *window, groups=channels)
        for batch, channels, *window in layers
    ]


def matmul_workloads(is_gpu):
    """Squares, a transformer's dense layer and its attention."""
    sizes = [(1, side, side, side) for side in (1024, 2048, 4096)] + [
        (1, 6304, 768, 3072),
        (96, 512, 64, 512),
    ]
    return [matmul(dtype, *size) for dtype in (("f16", "f32") if is_gpu else ("f32",)) for size in sizes]


def odd_workloads(is_gpu):
    """Awkward sizes, each after the nearest round one."""
    found = []
    for make in (
        lut,
        normalize,
        space_to_batch,
        lambda size: filter2d(size, 5),
        lambda size: gaussian_blur(size, 15),
    ):
        for channels, layout in ((1, "nhwc"), (3, "nhwc"), (4, "nhwc"), (3, "nchw"), (4, "nchw")):
            pair = [make((1, *sides, channels)) for sides in ((3008, 4000), (3001, 4001))]
            names = [f"{each.name} {each.size[1]}×{each.size[2]}×{channels} {layout[1:]}" for each in pair]
            found += [
                replace(pair[0], name=names[0], layout=layout, task=""),
                replace(pair[1], name=names[1], layout=layout, baseline=names[0]),
            ]
    # On a GPU, a narrow layer of the first size is over nearly as soon as an empty one.
    for batch, side in ((16, 56), (1, 1024)) if is_gpu else ((16, 56),):
        for odd, near in ((24, 32), (100, 96)):
            usual, awkward = (
                conv2d("f16" if is_gpu else "f32", batch, count, count, side, 3, 1) for count in (near, odd)
            )
            found += [usual, replace(awkward, baseline=usual.name)]
    return found


def preprocessing_workloads(is_gpu):
    size = (4, 4320, 7680, 3) if is_gpu else (1, 2160, 3840, 3)
    n, h, w, _ = size

    def work(name, task, step, shape=size, tolerance=0, dtype="u8", **settings):
        return Workload(name, task, shape, (step,), dtype, settings=settings, tolerance=tolerance)

    smaller = (h * 5 // 12, w * 5 // 12)
    return [
        *(
            work(
                f"resize {method}",
                "resize",
                {"op": "resize", "preset": f"opencv_{method}", "size": smaller},
                tolerance=1,
                size=smaller,
                method=method,
            )
            for method in ("nearest", "linear", "cubic", "area")
        ),
        work(
            "crop",
            "crop",
            {"op": "crop", "at": 101, "size": (h - 200, w - 200)},
            at=101,
            size=(h - 200, w - 200),
        ),
        work("pad", "pad", {"op": "pad", "pads": 33}, pads=33),
        work("orient 90°", "rotate", {"op": "orient", "rotate": 90}),
        work("orient flip", "flip", {"op": "orient", "flip": "horizontal"}),
        work("transpose to nchw", "split", {"op": "transpose"}),
        work("channels to BGR", "convert_color", {"op": "channels"}, code="RGB2BGR"),
        work("space_to_depth", "", {"op": "space_to_depth"}),
        work("depth_to_space", "", {"op": "depth_to_space"}, (n, h // 2, w // 2, 12)),
        work("color to gray", "convert_color", {"op": "color"}, tolerance=1, code="RGB2GRAY"),
        # OpenCV takes luma below 16 as 16, and random luma has such values.
        work(
            "color from NV12",
            "convert_color",
            {"op": "color", "conversion": "nv12_to_rgb"},
            (n, h * 3 // 2, w, 1),
            20,
            code="YUV2RGB_NV12",
        ),
        work("lut3d 33³", "", {"op": "lut3d", "file": np.random.default_rng(5).random((33, 33, 33, 3))}),
        work(
            "quantize",
            "scale",
            {"op": "quantize", "scale": 1 / 32, "zero_point": 128},
            tolerance=1,
            dtype="f32",
            factor=32,
            offset=128,
            to="8U",
        ),
        work(
            "dequantize",
            "scale",
            {"op": "dequantize", "scale": 1 / 32, "zero_point": 128},
            factor=1 / 32,
            offset=-4,
            to="32F",
        ),
        work(
            "pool average 2×2",
            "resize",
            {"op": "pool", "kind": "average"},
            tolerance=1,
            size=(h // 2, w // 2),
            method="area",
        ),
        *(
            work(f"median {side}×{side}", "median", {"op": "median", "size": side}, side=side)
            for side in (3, 5)
        ),
        work("unsharp_mask", "unsharp_mask", {"op": "unsharp_mask"}, tolerance=2),
        work("edges", "edges", {"op": "edges"}, tolerance=0.01),
    ]


SETS = {
    "main": main_workloads,
    "layouts": layout_workloads,
    "layers": network_layer_workloads,
    "depthwise": depthwise_workloads,
    "matmul": matmul_workloads,
    "odd": odd_workloads,
    "preprocessing": preprocessing_workloads,
}

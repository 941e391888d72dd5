"""Pre-processing in NumPy and Pillow, with the mistakes that people make in it."""

from dataclasses import dataclass, field

import numpy as np
from PIL import Image

SIDE = 224
IMAGENET = ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
CHAIN = [
    "resize preset=pillow_bilinear short_side=256",
    f"crop size={SIDE}",
    "normalize preset=imagenet to=f32",
    "transpose layout=nchw",
]


def sample_linearly(values, axis, positions):
    positions = np.clip(positions, 0, values.shape[axis] - 1)
    first = np.floor(positions).astype(int)
    share = (positions - first).reshape([-1 if i == axis else 1 for i in range(3)])
    second = np.minimum(first + 1, values.shape[axis] - 1)
    return values.take(first, axis) * (1 - share) + values.take(second, axis) * share


def resized(values, size, method):
    if hasattr(Image, method):
        return np.asarray(Image.fromarray(values).resize(size[::-1], getattr(Image, method)))
    result = np.float64(values)
    for axis, length in enumerate(size):
        index, old = np.arange(length), values.shape[axis]
        positions = {
            "half_pixel": (index + 0.5) * old / length - 0.5,
            "floats": (index + 0.5) * old / length - 0.5,
            "asymmetric": index * old / length,
            "align_corners": index * (old - 1) / (length - 1),
            "floor": index * old // length,
        }[method]
        result = sample_linearly(result, axis, positions)
    return result if method == "floats" else np.uint8(np.rint(result))


@dataclass
class Recipe:
    """The right pre-processing, until causes change it. Values are 0 to 255 up to the normalising."""

    random: np.random.Generator
    before: list = field(default_factory=list)
    framing: str = "short_side"
    short_side: int = 256
    corner: tuple = None
    fill: int = 0
    method: str = "BILINEAR"
    after: list = field(default_factory=list)
    mean: list = field(default_factory=lambda: IMAGENET[0])
    std: list = field(default_factory=lambda: IMAGENET[1])
    scale: float = 1 / 255
    last: list = field(default_factory=list)
    memory: object = None

    def framed(self, values):
        height, width = values.shape[:2]
        if self.framing == "stretch":
            return resized(values, (SIDE, SIDE), self.method)
        if self.framing == "short_side":
            size = [self.short_side * length // min(height, width) for length in (height, width)]
            shares = self.corner or (0.5, 0.5)
            top, left = (round((length - SIDE) * share) for length, share in zip(size, shares))
            return resized(values, size, self.method)[top:, left:][:SIDE, :SIDE]
        size = [round(length * SIDE / max(height, width)) for length in (height, width)]
        before = [0 if self.framing == "top_left" else (SIDE - length) // 2 for length in size]
        pads = [(first, SIDE - length - first) for first, length in zip(before, size)] + [(0, 0)]
        return np.pad(resized(values, size, self.method), pads, constant_values=self.fill)

    def tensor(self, values):
        """Before any fault of memory."""
        for change in self.before:
            values = np.ascontiguousarray(change(values))
        values = np.float64(self.framed(values))
        for change in self.after:
            values = change(values)
        values = (values * self.scale - np.float64(self.mean)) / np.float64(self.std)
        for change in self.last:
            values = change(values)
        return np.ascontiguousarray(np.float32(values).transpose(2, 0, 1)[None])

    def level(self):
        return self.scale / np.max(self.std)

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]


def orientation(recipe):
    turn = recipe.pick(np.fliplr, np.flipud, *(lambda x, k=k: np.rot90(x, k) for k in (1, 2, 3)))
    recipe.pick(recipe.before, recipe.after).insert(0, turn)


def region(recipe):
    shares = recipe.random.uniform(0.35, 0.9, 2)
    starts = recipe.random.uniform(0, 1 - shares)

    def cut(values):
        (top, left), (height, width) = np.int64(starts * values.shape[:2]), np.int64(
            shares * values.shape[:2]
        )
        return values[top:, left:][:height, :width]

    recipe.before.append(cut)
    recipe.framing = recipe.pick("stretch", "stretch", recipe.framing)


def framing(recipe):
    recipe.framing = recipe.pick("stretch", "centre", "top_left", "short_side", "short_side")
    recipe.fill = recipe.pick(0, 114, 255, int(recipe.random.integers(256)))
    recipe.short_side = int(recipe.random.integers(SIDE, 340))
    recipe.corner = recipe.pick(None, tuple(recipe.random.random(2)))


def resize_filter(recipe):
    recipe.method = recipe.pick(
        "BICUBIC", "LANCZOS", "NEAREST", "half_pixel", "floats", "asymmetric", "align_corners", "floor"
    )


def half_pixel(recipe):
    def shift(values):
        for axis in (0, 1):
            values = sample_linearly(values, axis, np.arange(SIDE) + 0.5)
        return values

    recipe.after.insert(0, shift)


def channel_order(recipe):
    order = recipe.pick([2, 1, 0], [2, 1, 0], [1, 2, 0], [0, 2, 1], [1, 1, 1])
    recipe.after.append(lambda x: x[..., order])


def channel_mix(recipe):
    gray = np.tile(recipe.pick([0.299, 0.587, 0.114], [0.2126, 0.7152, 0.0722], [1 / 3] * 3), (3, 1))
    mixing = 0.6 * np.eye(3) + recipe.random.uniform(0, 0.13, (3, 3))
    matrix = recipe.pick(gray, mixing)
    recipe.after.append(lambda x: x @ matrix.T)


def curve(recipe):
    gamma = recipe.pick(2.2, 1 / 2.2, recipe.random.uniform(0.4, 0.8), recipe.random.uniform(1.3, 2.6))
    function = recipe.pick(
        lambda v: v**gamma,
        lambda v: v**gamma,
        lambda v: np.where(v > 0.04045, ((v + 0.055) / 1.055) ** 2.4, v / 12.92),
        lambda v: np.where(v > 0.0031308, 1.055 * v ** (1 / 2.4) - 0.055, v * 12.92),
    )
    stored = recipe.pick(np.rint, np.float64)
    recipe.after.append(lambda x: stored(255 * function(np.clip(x / 255, 0, 1))))


def video_range(recipe):
    recipe.after.append(
        recipe.pick(lambda x: 16 + x * 219 / 255, lambda x: np.clip(np.rint((x - 16) * 255 / 219), 0, 255))
    )


def clipping(recipe):
    low, high, limit = (
        recipe.random.integers(20, 70),
        recipe.random.integers(170, 230),
        recipe.random.uniform(1, 1.8),
    )
    if recipe.pick(True, False):
        recipe.after.append(lambda x: np.clip(x, low, high))
    else:
        recipe.last.append(lambda x: np.clip(x, *np.quantile(x, [0.02 * limit, 1 - 0.05 * limit])))


def quantisation(recipe):
    step, rounded = recipe.pick(4, 8, 16, 5), recipe.pick(np.floor, np.rint)
    recipe.after.append(lambda x: rounded(np.rint(x) / step) * step)


def wrong_sign(recipe):
    recipe.after.append(lambda x: np.float64(np.uint8(np.clip(np.rint(x), 0, 255)).view(np.int8)))


def constants(recipe):
    recipe.mean, recipe.std, recipe.scale = recipe.pick(
        (recipe.random.uniform(0.3, 0.6, 3), recipe.random.uniform(0.15, 0.4, 3), 1 / 255),
        (recipe.random.uniform(90, 140, 3), recipe.random.uniform(1, 70), 1),
        ([103.939, 116.779, 123.68], 1, 1),
        (0.5, 0.5, 1 / 255),
        (*IMAGENET, 1),
    )


def unwritten_rows(recipe):
    first = recipe.random.integers(150, 220)
    recipe.last.append(lambda x: np.where(np.arange(SIDE)[:, None, None] >= first, 0, x))


def memory(recipe):
    padding = int(recipe.random.integers(1, 33))

    def interleaved(tensor):
        return tensor[0].transpose(1, 2, 0)

    def with_stride(tensor):
        return np.pad(tensor, [(0, 0)] * 3 + [(0, padding)]).ravel()

    def with_alpha(tensor):
        return np.pad(interleaved(tensor), [(0, 0), (0, 0), (0, 1)], constant_values=1).ravel()

    recipe.memory = recipe.pick(
        lambda x: interleaved(x).reshape(x.shape),
        lambda x: x.reshape(1, SIDE, SIDE, 3),
        with_stride,
        lambda x: with_stride(x)[: x.size].reshape(x.shape),
        lambda x: x.byteswap(),
        lambda x: with_alpha(x)[: x.size].reshape(1, SIDE, SIDE, 3),
    )


# In the order in which they act.
CAUSES = [
    region, framing, resize_filter, half_pixel, orientation, channel_order, channel_mix, curve, video_range,
    clipping, quantisation, wrong_sign, constants, unwritten_rows, memory,
]  # fmt: skip


def planted(random, causes):
    recipe = Recipe(random)
    for cause in sorted(causes, key=CAUSES.index):
        cause(recipe)
    return recipe

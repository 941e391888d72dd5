"""Exact image and tensor operations on any OpenCL device, and why two results differ.

>>> import tensorloupe as tl
>>> chain = tl.Pipeline().gaussian_blur(sigma=2).normalize(preset="imagenet")
>>> y = chain.run(tl.load("photo.png"))
"""

from . import testing
from ._arrays import load, save
from ._comparison import Comparison, compare
from ._devices import Device, devices
from ._engine import VERSION as __version__
from ._explanation import Candidate, Explanation, explain
from ._messages import Note
from ._pipeline import Pipeline, bench
from ._window import show

__all__ = [
    "Candidate",
    "Comparison",
    "Device",
    "Explanation",
    "Note",
    "Pipeline",
    "__version__",
    "bench",
    "compare",
    "devices",
    "explain",
    "load",
    "save",
    "show",
    "testing",
]

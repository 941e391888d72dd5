from dataclasses import dataclass
from typing import TypeAlias

from ._engine import native
from ._messages import warn_of


@dataclass(frozen=True)
class Device:
    index: int
    name: str
    type: str
    """gpu, cpu, accelerator, reference or opencv."""
    default: bool
    platform: str
    driver: str
    compute_units: int
    memory_bytes: int
    unusable: str
    """Why it cannot run Tensorloupe, where it cannot."""


# An index, "gpu", "cpu", "reference" or a part of a name. None is the best one.
DeviceChoice: TypeAlias = Device | int | str | None


def devices() -> list[Device]:
    """The OpenCL devices, then the built-in ones."""
    return [Device(*each) for each in native.devices()]


def name_of(device: DeviceChoice) -> str:
    if device is None:
        # Without a driver the default is the slow reference, which must not go unnoticed.
        warn_of(filter(None, [native.driver_advice()]))
        return ""
    return str(device.index if isinstance(device, Device) else device)

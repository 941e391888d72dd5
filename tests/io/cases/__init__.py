"""Files of each format, each listed with what it must load as, or with the words of its refusal."""

from pathlib import Path

from . import animation, arrays, classic, dicom, fits, jpeg2000, modern, print_colours, tiff
from .listing import Cases


def write_cases(folder: Path) -> None:
    cases = Cases(folder)
    for family in (animation, arrays, classic, dicom, fits, jpeg2000, modern, print_colours, tiff):
        family.write(cases)
    cases.save()

"""Writes the package's method for each operation, and their type stubs, from the program's parameter tables.

usage: write_operations.py PROGRAM FOLDER
"""

import json
import keyword
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

Table = dict[str, Any]

TYPES = {
    "flag": "bool",
    "number": "float",
    "pair": "int | Numbers",
    "sides": "int | Numbers",
    "range": "Numbers",
    "per_channel": "float | Numbers",
    "array": "ArrayLike | PathLike[str]",
    "file": "str | PathLike[str]",
    "text": "str",
    "axis": "str | int",
    "axes": "str | int | Sequence[str | int]",
    "lengths": "int | Numbers",
    "formulas": "str | int | Sequence[str | int]",
    "named": "Mapping[str, Any]",
    "folders": "Sequence[str | PathLike[str]]",
}

SOURCE_HEAD = '''"""Generated from the operations' parameter tables."""


class Operations:
'''

STUB_HEAD = '''"""Generated from the operations' parameter tables."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, Self, TypeAlias

from numpy.typing import ArrayLike, NDArray

Numbers: TypeAlias = Sequence[float] | NDArray[Any]

class Operations:
'''

WIRING = [
    ("name", "str", "A name for later steps to read it by."),
    ("from_", "str | Sequence[str]", 'The names of its inputs, or "input". Default: the step before it.'),
    ("enabled", "bool", "False passes its input on."),
]


def literal_of(choices: list[str]) -> str:
    return f"Literal[{', '.join(each if each.isdigit() else repr(each) for each in choices)}]"


def arguments_of(operation: Table) -> list[tuple[str, str, str]]:
    """The name, type and help of each."""
    rows = []
    for each in operation["parameters"]:
        types = [TYPES[each["kind"]]] if each["kind"] != "choice" else []
        types += [literal_of(each["choices"])] if "choices" in each else []
        default = each.get("when_absent") or repr(each["default"])
        name = each["key"] + ("_" if keyword.iskeyword(each["key"]) else "")
        rows.append((name, " | ".join(types), f"{each['help']} Takes {each['takes']}. Default: {default}."))
    if presets := list(operation["presets"]):
        rows.append(("preset", literal_of(presets), f"A named set of values: {', '.join(presets)}."))
    return rows + WIRING


def method_of(operation: Table, is_stub: bool) -> str:
    arguments = arguments_of(operation)
    declared = [
        f"{name}: {type_} | None = None" if is_stub else f"{name}=None" for name, type_, _ in arguments
    ]
    # Pipeline.load also opens a pipeline's file, so the step's own file must be named.
    is_load = operation["name"] == "load"
    declared.insert(0 if is_load else 1, "*")
    passed = [f"{name.rstrip('_')!r}: {name}" for name, _, _ in arguments]
    if operation["takes_other_keys"]:
        declared.append("**others: float" if is_stub else "**others")
        passed.append("**others")
    entries = [textwrap.fill(f"{name}: {text}", 96, subsequent_indent="    ") for name, _, text in arguments]
    help_text = operation["help"] + "\n\nArgs:\n" + textwrap.indent("\n".join(entries), "    ")
    body = '"""' + help_text.replace("\\", "\\\\") + '\n"""\n'
    if not is_stub:
        body += f"return self._with_step({operation['name']!r}, {{{', '.join(passed)}}})\n"
    name = "_load" if is_load else operation["name"]
    head = f"def {name}(self, {', '.join(declared)}){' -> Self' if is_stub else ''}:\n"
    return textwrap.indent(head + textwrap.indent(body, "    "), "    ")


def main(program: str, folder: str) -> None:
    operations = json.loads(subprocess.check_output([program, "ops", "--json"]))
    for name, head in (("_operations.py", SOURCE_HEAD), ("_operations.pyi", STUB_HEAD)):
        methods = [method_of(operation, name.endswith(".pyi")) for operation in operations]
        Path(folder, name).write_text(head + "\n".join(methods), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])

#!/usr/bin/env python3
"""Prints docs/parameters.md from the parameter tables of the program that is named."""
import json
import subprocess
import sys
from typing import Any

Json = dict[str, Any]


def code(value: object) -> str:
    return f"`{value if isinstance(value, str) else json.dumps(value, separators=(',', ':'))}`"


def row(parameter: Json) -> str:
    takes = parameter["takes"]
    if "limits" in parameter:
        takes += "; {} to {}".format(*parameter["limits"])
    default = parameter["when_absent"] if parameter["default"] is None else code(parameter["default"])
    return f"| {code(parameter['key'])} | {takes} | {default} | {parameter['help']} |"


def section(operation: Json) -> list[str]:
    lines = ["", f"## {code(operation['name'])}", "", operation["help"], ""]
    lines += ["| Key | Takes | Default | Meaning |", "|---|---|---|---|", *map(row, operation["parameters"])]
    if operation["presets"]:
        lines += ["", f"Presets: {', '.join(map(code, operation['presets']))}."]
    return lines


def main() -> None:
    print("# Parameters\n")
    print("Made by `scripts/parameters_page.py`. `tensorloupe ops NAME` also shows the presets' values,")
    print("and [Operations](operations.md) has the rules.")
    for operation in json.loads(subprocess.check_output([sys.argv[1], "ops", "--json"])):
        print("\n".join(section(operation)))


if __name__ == "__main__":
    main()

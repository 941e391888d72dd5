"""Writes which Debian package has each library that the build links, so that a missing one can be named.

usage: list_libraries.py OUTPUT PROGRAM FOLDER-OF-MODULES
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def main(output: str, program: str, folder: str) -> None:
    headers = output_of("objdump", "--private-headers", program, *Path(folder).iterdir())
    libraries = sorted(set(re.findall(r"NEEDED +(\S+)", headers)))
    owners = (
        output_of("dpkg-query", "--search", *(f"*/{name}" for name in libraries))
        if shutil.which("dpkg")
        else ""
    )
    packages = {name: package for package, name in re.findall(r"^([\w.+-]+):\w+: .*/(\S+)$", owners, re.M)}
    Path(output).write_text(json.dumps(packages, indent=1))


if __name__ == "__main__":
    main(*sys.argv[1:])

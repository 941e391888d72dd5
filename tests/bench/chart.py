#!/usr/bin/env python3
"""Draws the speed-up over the fastest peer, from the --json of kernels.py, as SVG."""
import json
import math
import sys
from pathlib import Path

WIDTH, ROW, LEVEL, PER_DOUBLING = 820, 22, 400, 90


def bar(row, top):
    peer, ms = min(row["peers"].items(), key=lambda entry: entry[1])
    ratio = ms / row["ms"]
    end = LEVEL + PER_DOUBLING * math.log2(ratio)
    colour = "#1f6fde" if ratio >= 1 else "#d9730d"
    return (
        f'<text x="10" y="{top + 13}">{row["name"]}</text>'
        f'<rect x="{min(end, LEVEL):.0f}" y="{top + 2}" width="{abs(end - LEVEL):.0f}" height="14" '
        f'fill="{colour}"/><text x="{max(end, LEVEL) + 6:.0f}" y="{top + 13}">{ratio:.2f}× {peer}</text>'
    )


def main():
    rows = [row for row in json.loads(Path(sys.argv[1]).read_text())["rows"] if row["peers"]]
    height = ROW * (len(rows) + 2)
    device = rows[0]["bench"]["name"]
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"')
    print(' font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="white"/>')
    print(f'<text x="10" y="20" font-weight="bold">Against the fastest peer, {device} (log scale)</text>')
    for index, row in enumerate(rows):
        print(bar(row, ROW * index + 32))
    print(f'<path d="M{LEVEL} 30V{height - 8}" stroke="#444"/></svg>')


if __name__ == "__main__":
    main()

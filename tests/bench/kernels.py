#!/usr/bin/env python3
"""Times Tensorloupe and every installed peer on the same data, and checks that their outputs agree."""

import argparse
import importlib
import json
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from workloads import SETS

PEERS = [
    ("peer_opencv", "OpenCV"),
    ("peer_npp", "Npp"),
    ("peer_torch", "Torch"),
    ("peer_torch", "CompiledTorch"),
    ("peer_torch", "TorchConvolution"),
    ("peer_torch", "TorchProduct"),
]
DISAGREEMENTS = []


def installed_peers(is_gpu):
    peers = []
    for module, name in PEERS:
        try:
            peers.append(getattr(importlib.import_module(module), name)(is_gpu))
        except (ImportError, OSError) as error:
            print(f"without {name}: {error}", file=sys.stderr)
    return peers


class Ours:
    """One workload, through the same commands that a user has."""

    def __init__(self, workload, folder, options, version=2):
        self.workload, self.folder, self.options = workload, folder, options
        folder.mkdir()
        np.save(
            folder / "in.npy",
            np.ascontiguousarray(
                workload.input().transpose(["nhwc".index(axis) for axis in workload.layout])
            ),
        )
        steps = [{key: self.stored(key, value) for key, value in step.items()} for step in workload.steps]
        (folder / "pipeline.json").write_text(
            json.dumps({"version": version, "input": {"layout": workload.layout}, "steps": steps})
        )
        self.call("run", "-o", folder / "out.npy")

    def stored(self, key, value):
        if not isinstance(value, np.ndarray):
            return value
        np.save(self.folder / f"{key}.npy", value)
        return f"{key}.npy"

    def call(self, command, *words):
        return answer(
            self.options.program,
            command,
            self.folder / "in.npy",
            "--pipeline",
            self.folder / "pipeline.json",
            "--device",
            self.options.device,
            *words,
        )

    def output(self):
        return np.load(self.folder / "out.npy").transpose(
            [self.workload.layout.index(axis) for axis in "nhwc"]
        )


def answer(*words):
    done = subprocess.run([*words, "--json"], capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def largest_difference(ours, theirs, margin):
    inner = np.s_[margin : ours.shape[1] - margin, margin : ours.shape[2] - margin]
    with ThreadPoolExecutor() as pool:
        return float(
            np.max(
                list(
                    pool.map(
                        lambda a, b: np.abs(np.subtract(a[inner], b[inner], dtype=np.float32)).max(),
                        ours,
                        theirs.reshape(ours.shape),
                    )
                )
            )
        )


def time_peers(ours, peers, repeats):
    workload = ours.workload
    times = {}
    for peer in peers if not workload.baseline else ():
        task = getattr(peer, workload.task, None)
        if prepared := task and task(np.load(ours.folder / "in.npy"), **workload.settings):
            run, output = prepared
            run()
            error = largest_difference(ours.output(), output(), workload.margin)
            if error <= workload.tolerance:
                times[peer.name] = peer.time(run, repeats)
            else:
                DISAGREEMENTS.append(
                    f"{workload.name}: {peer.name} differs from us by {error}, so it is not timed"
                )
    return times


def measure(ours, peers, rows):
    workload, repeats = ours.workload, ours.options.repeat
    peer_times = time_peers(ours, peers, repeats)
    trials = ours.call("tune") if ours.options.tune else None
    timed = ours.call("bench", "--repeat", str(repeats))["devices"][0]
    sizes = [(ours.folder / name).stat().st_size for name in ("in.npy", "out.npy")]
    row = {
        "name": workload.name,
        "ms": timed["kernel_ms"],
        "peers": peer_times,
        "bench": timed,
        "tuning": trials,
        "of_copy": sum(sizes) / timed["kernel_ms"] / 1e6 / timed["copy_gb_s"],
        "upload_gb_s": timed["upload_ms"] and sizes[0] / timed["upload_ms"] / 1e6,
        "download_gb_s": timed["download_ms"] and sizes[1] / timed["download_ms"] / 1e6,
        "throughput": workload.work() / timed["kernel_ms"],
    }
    notes = [f"{name} {ms:.3g} (**{ms / row['ms']:.2f}×**)" for name, ms in peer_times.items()]
    if workload.baseline in rows:
        row["of_baseline"] = row["throughput"] / rows[workload.baseline]["throughput"]
        notes.append(f"**{row['of_baseline']:.2f}×** the throughput of {workload.baseline}")
    flops = timed["steps"][-1]["gflop_s"]
    is_arithmetic = workload.name.startswith(("conv2d", "matmul"))
    rate = f"{flops / 1000:.3g} TFLOP/s" if is_arithmetic else f"{row['of_copy']:.0%} of copy"
    print(f"| {row['name']} | {row['ms']:.3g} | {rate} | {', '.join(notes)} |", flush=True)
    return row


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=Path(__file__).parents[2] / "build/bin/tensorloupe")
    parser.add_argument("--device", choices=["gpu", "cpu"], default="cpu")
    parser.add_argument("--set", choices=SETS, nargs="+", default=["main"])
    parser.add_argument("--only", default="", help="a regular expression that names must match")
    parser.add_argument("--repeat", type=int, default=15)
    parser.add_argument("--tune", action="store_true", help="run `tune` on each workload first")
    parser.add_argument("--json", type=Path, help="also write every figure to this file")
    return parser.parse_args()


def main():
    options = parse_options()
    is_gpu = options.device == "gpu"
    workloads = {
        each.name: each
        for name in options.set
        for each in SETS[name](is_gpu)
        if re.search(options.only, each.name)
    }
    with tempfile.TemporaryDirectory() as folder:
        # Nothing is timed yet, so inputs are made and programs built on all cores.
        with ThreadPoolExecutor() as pool:
            prepared = list(
                pool.map(
                    lambda index, each: Ours(each, Path(folder, str(index)), options),
                    range(len(workloads)),
                    workloads.values(),
                )
            )
        peers = installed_peers(is_gpu)
        print("| Workload | ms | Rate | Peers' ms (our speed-up) |\n|---|---|---|---|")
        rows = {}
        for ours in prepared:
            rows[ours.workload.name] = measure(ours, peers, rows)
    device = next(iter(rows.values()))["bench"]
    versions = {peer.name: peer.version for peer in peers}
    print(f"\n{device['name']}, driver {device['driver']}, copy {device['copy_gb_s']:.0f} GB/s; {versions}")
    first = next(iter(rows.values()))
    for peer in peers:
        if is_gpu and peer.name == "PyTorch":
            print(
                "Upload {:.1f} and download {:.1f} GB/s; from pinned memory {:.1f} and {:.1f}".format(
                    first["upload_gb_s"], first["download_gb_s"], *peer.pinned_rates()
                )
            )
    if options.json:
        options.json.write_text(json.dumps({"peers": versions, "rows": list(rows.values())}, indent=1))
    sys.exit("\n".join(DISAGREEMENTS) or 0)


if __name__ == "__main__":
    main()

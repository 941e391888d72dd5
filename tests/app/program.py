"""Runs the built program in a folder of its own."""
import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

PROGRAM = os.environ["TL_PROGRAM"]
ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
EXAMPLES = ROOT / "resources/examples"
FIXTURES = ROOT / "tests/app/fixtures"


def picture(seed=0, shape=(12, 16, 3)):
    return np.random.default_rng(seed).integers(0, 256, shape, dtype=np.uint8)


def example_input(example):
    """A small picture of the kind that an example's chain takes."""
    if "raw10" in example.name:
        return picture(shape=(48, 64)).astype(np.uint16) * 4
    return picture(shape=(48, 64) if "nv12" in example.name else (48, 64, 3))


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def steps(*texts):
    return [word for text in texts for word in ("--step", text)]


class ProgramTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.environment = dict(os.environ)
        for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
            self.environment.pop(name, None)

    def break_device(self, fault):
        self.environment.update(LD_PRELOAD=os.environ["TL_FAULTY_DRIVER"], TL_FAULT=fault)

    def save(self, name, values):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(self.folder / name, values)
        return name

    def load(self, name):
        return np.load(self.folder / name)

    def files(self, name="."):
        return sorted(path.name for path in (self.folder / name).iterdir())

    def call(self, *words, code=0, program=PROGRAM):
        done = subprocess.run([program, *words], cwd=self.folder, env=self.environment, text=True,
                              capture_output=True, timeout=900)
        self.assertEqual(done.returncode, code, done.stdout + done.stderr)
        return done

    def run_shell(self, script):
        self.environment["PATH"] = f"{Path(PROGRAM).parent}{os.pathsep}{os.environ['PATH']}"
        return self.call("-ec", script, program="bash").stdout

    def run_python(self, script):
        (self.folder / "script.py").write_text(script)
        return self.call("script.py", program=sys.executable).stdout

    def answer(self, *words, code=0):
        return json.loads(self.call(*words, "--json", code=code).stdout)

    def assertRefused(self, words, *causes, code=2):
        message = self.call(*words, code=code).stderr
        for cause in causes:
            self.assertIn(cause, message)

"""A full disk, or a kill in the middle of a write, leaves the old file whole."""

import signal
import unittest

import numpy as np

from program import PROGRAM, ProgramTest, picture

OUTPUTS = ["npy", "npz", "safetensors", "raw", "png", "tif", "bmp", "jpg", "webp"]
# Past this size of a file, the kernel kills the writer, or fails the write where the signal is ignored.
KILLED = 'ulimit -c 0 -f 1; exec "$@"'
FULL = "trap '' XFSZ; " + KILLED


class InterruptedWrites(ProgramTest):
    def commands(self):
        start = [self.save("in.npy", picture(shape=(90, 90, 3))), "--device", "reference", "--force"]
        self.save("other.npy", np.zeros((90, 90, 3), np.uint8))
        yield from ((f"old.{each}", ["run", *start, "-o", f"old.{each}"]) for each in OUTPUTS)
        yield "old.exr", ["run", *start, "--step", "normalize", "-o", "old.exr"]
        yield "record.npz", ["run", *start, "--step", "lut", "--record", "record.npz"]
        yield "old.html", ["compare", *start, "--against", "other.npy", "--report", "old.html"]

    def test_the_old_file_stays(self):
        for script, code in ((KILLED, -signal.SIGXFSZ), (FULL, 2)):
            for name, words in self.commands():
                with self.subTest(name=name, code=code):
                    (self.folder / name).write_text("old")
                    done = self.call("-c", script, "-", PROGRAM, *words, program="bash", code=code)
                    self.assertEqual((self.folder / name).read_text(), "old")
                    self.assertTrue(code != 2 or name in done.stderr, done.stderr)


if __name__ == "__main__":
    unittest.main()

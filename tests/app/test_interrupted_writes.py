"""A full disk, or a kill in the middle of a write, leaves the old file whole."""

import signal
import unittest

import numpy as np

from program import PROGRAM, ProgramTest, picture

OUTPUTS = ["npy", "npz", "safetensors", "raw", "png", "tif", "bmp", "jpg", "webp"]
# Past this size of a file, the kernel kills the writer, or fails the write where the signal is ignored.
KILLED = 'ulimit -c 0 -f 8; exec "$@"'
FULL = "trap '' XFSZ; " + KILLED


class InterruptedWrites(ProgramTest):
    def commands(self):
        start = [self.save("in.npy", picture(shape=(200, 200, 3))), "--device", "reference", "--force"]
        blank = self.save("blank.npy", np.zeros((9, 9, 3), np.uint8))
        yield from ((f"old.{each}", ["run", *start, "-o", f"old.{each}"]) for each in OUTPUTS)
        yield "old.exr", ["run", *start, "--step", "normalize", "-o", "old.exr"]
        yield "record.npz", ["run", *start, "--step", "lut", "--record", "record.npz"]
        yield "old.html", ["compare", blank, *start[1:], "--against", blank, "--report", "old.html"]

    def test_the_old_file_stays(self):
        # PoCL's compiler would catch the signal.
        self.environment["OCL_ICD_VENDORS"] = str(self.folder)
        for script, code in ((KILLED, -signal.SIGXFSZ), (FULL, 2)):
            for name, words in self.commands():
                with self.subTest(name=name, code=code):
                    (self.folder / name).write_text("old")
                    done = self.call("-c", script, "-", PROGRAM, *words, program="bash", code=code)
                    self.assertEqual((self.folder / name).read_text(), "old")
                    if code == 2:
                        self.assertRegex(done.stderr, f"{name}: cannot be written: .*File too large")


if __name__ == "__main__":
    unittest.main()

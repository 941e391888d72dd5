"""Cache folders, streams and signals that do not behave."""

import os
import signal
import stat
import subprocess
import unittest

import numpy as np

from program import PROGRAM, ProgramTest, picture, steps

RUN = ["run", "in.npy", *steps("lut curve=invert"), "--device", "cpu", "--force", "-o", "out.npy"]


class Surroundings(ProgramTest):
    def setUp(self):
        super().setUp()
        self.environment["XDG_CACHE_HOME"] = str(self.folder / "cache")
        self.environment.pop("POCL_CACHE_DIR", None)
        self.save("in.npy", picture())

    def assertRuns(self):
        self.call(*RUN)
        np.testing.assert_array_equal(self.load("out.npy"), ~picture())

    def shell(self, redirection, *words, code):
        return self.call("-c", f'exec "$@" {redirection}', "sh", PROGRAM, *words, program="sh", code=code)

    def test_a_cache_folder_that_cannot_be_written(self):
        (self.folder / "cache").write_text("a file, which even root cannot write into")
        self.assertRuns()

    def test_empty_files_in_the_caches(self):
        self.assertRuns()
        for folder in ("cache/pocl", "cache"):
            for file in (self.folder / folder).rglob("*"):
                if file.is_file():
                    file.write_bytes(b"")
            self.assertRuns()

    def test_a_warm_run_looks_only_at_its_own_programs(self):
        self.assertRuns()
        stranger = self.folder / "cache/pocl/kcache/AA/BB/program.bc"
        stranger.parent.mkdir(parents=True)
        stranger.touch()
        self.assertRuns()
        self.assertTrue(stranger.exists())

    def test_closed_streams(self):
        self.shell("<&- >&- 2>&-", *RUN, code=0)
        np.testing.assert_array_equal(self.load("out.npy"), ~picture())
        self.assertIn("standard output", self.shell(">&-", "info", "in.npy", code=2).stderr)

    def test_output_to_a_full_disk(self):
        for words in (["info", "in.npy", "--json"], ["ops", "--json"], ["ops"], ["--help"]):
            self.assertIn("No space left", self.shell(">/dev/full", *words, code=2).stderr)

    def test_a_pipe_is_not_replaced(self):
        os.mkfifo(self.folder / "out.npy")
        self.assertRefused(RUN, "pipe")
        self.assertTrue(stat.S_ISFIFO((self.folder / "out.npy").stat().st_mode))

    def test_an_inputs_name_is_never_taken_for_a_number(self):
        for output in ("written/{name}.npy", "written/{name}_{n}.npy"):
            self.assertRefused(["run", self.save("{n}.npy", picture()), "-o", output], "{n}.npy holds {n}")
        self.call("run", "{n}.npy", "-o", "written/plain.npy")
        self.assertEqual(self.files("written"), ["plain.npy"])

    def test_a_signal_ends_a_step_that_would_take_hours(self):
        self.save("in.npy", picture(shape=(8000, 8000)))
        np.save(self.folder / "weights.npy", np.ones((1, 1, 1001, 1001), np.float32))
        words = [PROGRAM, "run", "in.npy", *steps("conv2d weights=weights.npy"), "-o", "out.npy"]
        for number in (signal.SIGINT, signal.SIGTERM):
            with subprocess.Popen(
                words, cwd=self.folder, env=self.environment, stderr=subprocess.PIPE
            ) as process:
                process.stderr.readline()
                with self.assertRaises(subprocess.TimeoutExpired):
                    process.wait(3)
                process.send_signal(number)
                self.assertEqual(process.wait(60), 130)
            self.assertFalse((self.folder / "out.npy").exists())


if __name__ == "__main__":
    unittest.main()

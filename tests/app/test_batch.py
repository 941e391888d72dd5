"""`run` on many files."""

import json
import os
import signal
import subprocess
import unittest

import numpy as np

from program import PROGRAM, ProgramTest, picture, steps

RUN = ["run", "in", *steps("lut curve=invert"), "-o", "out/{name}.npy"]


class Batch(ProgramTest):
    def setUp(self):
        super().setUp()
        self.names = [f"{seed}.npy" for seed in range(8)]
        for seed, name in enumerate(self.names):
            self.save(f"in/{name}", picture(seed))

    def assertInverted(self, names):
        self.assertEqual(self.files("out"), names)
        for name in names:
            np.testing.assert_array_equal(self.load(f"out/{name}"), 255 - self.load(f"in/{name}"))

    def test_one_bad_file_does_not_stop_the_rest(self):
        (self.folder / "in/3.npy").write_bytes(b"\x93NUMPY")
        self.assertRefused(RUN, "3.npy", "7 written", "1 failed")
        self.assertInverted([name for name in self.names if name != "3.npy"])

    def test_two_inputs_with_one_output_are_refused_first(self):
        np.savez(self.folder / "in/7.npz", picture())
        self.assertRefused(RUN, "7.npy", "7.npz", "both")
        self.assertEqual(self.files(), ["in"])

    def test_skip_existing_resumes(self):
        self.call(*RUN, "--shard", "2/4")
        self.assertInverted(["1.npy", "5.npy"])
        files = self.answer(*RUN, "--skip-existing")["files"]
        self.assertEqual(
            [file["input"] for file in files if file["status"] == "skipped"], ["in/1.npy", "in/5.npy"]
        )
        self.assertInverted(self.names)

    def test_skip_existing_resumes_a_numbered_series(self):
        run = ["run", "in/0.npy", *steps("space_to_batch"), "-o", "out/{n}.npy", "--skip-existing"]
        self.save("out/0.npy", [7])
        self.assertEqual(self.answer(*run)["files"][0]["outputs"], ["out/1.npy", "out/2.npy", "out/3.npy"])
        np.testing.assert_array_equal(self.load("out/3.npy")[0], picture()[1::2, 1::2])
        self.assertEqual(self.load("out/0.npy"), [7])
        self.assertEqual(self.answer(*run)["files"][0]["status"], "skipped")

    def test_three_shards_through_gnu_parallel_write_each_file_once(self):
        self.environment["HOME"] = str(self.folder)
        self.call(
            "--will-cite",
            "--quote",
            "--results",
            "logs/{}",
            PROGRAM,
            *RUN,
            "--json",
            "--shard",
            "{}/3",
            ":::",
            "1",
            "2",
            "3",
            program="parallel",
        )
        written = [
            output
            for shard in "123"
            for file in json.loads((self.folder / "logs" / shard).read_text())["files"]
            for output in file["outputs"]
        ]
        self.assertEqual(sorted(written), [f"out/{name}" for name in self.names])
        self.assertInverted(self.names)

    def test_ctrl_c_keeps_finished_files_and_leaves_no_partial_one(self):
        # Far more progress than a pipe holds, so the program cannot finish while nobody reads it.
        for index in range(1000):
            os.link(self.folder / "in/0.npy", self.folder / f"in/{index:0200}.npy")
        self.break_device("thread")
        with subprocess.Popen(
            [PROGRAM, *RUN], cwd=self.folder, env=self.environment, stderr=subprocess.PIPE, text=True
        ) as process:
            next(line for line in process.stderr if "wrote" in line)
            # Any thread may get the signal. The hard case is the one that ran before the program did.
            os.kill(int(os.listdir(f"/proc/{process.pid}/task")[1]), signal.SIGINT)
            self.assertIn("interrupted", process.stderr.read())
        self.assertEqual(process.returncode, 130)
        self.assertTrue(0 < len(self.files("out")) < 1000)
        self.assertInverted(self.files("out"))


if __name__ == "__main__":
    unittest.main()

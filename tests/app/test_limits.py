"""Each documented limit takes what is at it, and names itself to what is past it."""

import json
import unittest

import numpy as np

from program import ProgramTest, steps


class Limits(ProgramTest):
    def setUp(self):
        super().setUp()
        self.words = ["run", self.save("in.npy", np.uint8([[[1, 2, 3]]])), "-o", "out.npy", "--force"]
        self.words += ["--device", "reference"]

    def with_pipeline(self, text):
        (self.folder / "p.json").write_text(text)
        return [*self.words, "--pipeline", "p.json"]

    def test_a_pipelines_size(self):
        text = json.dumps({"version": 1, "steps": []})
        self.call(*self.with_pipeline(text.ljust(16 << 20)))
        self.assertRefused(self.with_pipeline(text.ljust((16 << 20) + 1)), "p.json", "16 MiB")

    def test_a_pipelines_depth(self):
        self.assertRefused(self.with_pipeline("[" * 32 + "]" * 32), "must be a JSON object")
        self.assertRefused(self.with_pipeline("[" * 33 + "]" * 33), "limit of 32")

    def test_the_number_of_steps(self):
        full = self.with_pipeline(
            json.dumps({"version": 1, "steps": [{"op": "lut", "curve": "invert"}] * 256})
        )
        self.call(*full)
        np.testing.assert_array_equal(self.load("out.npy"), self.load("in.npy"))
        self.assertRefused([*full, *steps("lut")], "257 steps", "limit is 256")

    def test_a_filters_side(self):
        words = [*self.words, *steps("filter kernel=k.npy border=replicate")]
        self.save("k.npy", np.full((255, 255), 2 / 255**2))
        self.call(*words)
        np.testing.assert_array_equal(self.load("out.npy"), 2 * self.load("in.npy"))
        self.save("k.npy", np.ones((1, 257)))
        self.assertRefused(words, "255×255")

    def test_a_cubes_side(self):
        words = [*self.words, *steps("lut3d file=a.cube")]
        (self.folder / "a.cube").write_text("LUT_3D_SIZE 256\n" + "1 0 1\n" * 256**3)
        self.call(*words)
        self.assertEqual(self.load("out.npy").tolist(), [[[255, 0, 255]]])
        (self.folder / "a.cube").write_text("LUT_3D_SIZE 257\n")
        self.assertRefused(words, "limit of 256")

    def test_a_tensors_rank_and_size(self):
        self.call("info", self.save("eight.npy", np.zeros([1] * 8)))
        self.assertRefused(["info", self.save("nine.npy", np.zeros([1] * 9))], "limit is 8")
        self.assertRefused([*self.words, *steps("pad size=80000")], "GiB; the limit is")


if __name__ == "__main__":
    unittest.main()

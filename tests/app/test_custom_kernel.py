"""The user's own kernel. These crash and hang on purpose, so they run on the CPU device only."""

import json
import unittest

import numpy as np

from program import ProgramTest, picture, steps

HALVE = """// @param gain 2 0 4
// @type f32
// @shape n c h/2 w
__kernel void process(TENSORS, float gain) {
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= target.size.w || y >= target.size.h) return;
    for (int c = 0; c < target.size.c; ++c) OUT_AT(0, c, y, x) = gain * IN_AT(0, c, 2 * y, x);
}
"""


class CustomKernel(ProgramTest):
    def words(self, text, settings=""):
        (self.folder / "k.cl").write_text(text)
        return [
            "run",
            self.save("in.npy", picture()),
            *steps(f"custom_kernel file=k.cl {settings}"),
            "-o",
            "out.npy",
            "--device",
            "cpu",
        ]

    def test_its_declarations_set_parameters_type_and_shape(self):
        report = self.answer(*self.words(HALVE, "gain=3"), "--layout", "hwc")
        self.assertEqual(report["files"][0]["notes"], [])
        np.testing.assert_array_equal(self.load("out.npy"), np.float32(picture()[::2]) * 3)

    def test_output_that_it_never_wrote_is_reported(self):
        run = self.words(HALVE.replace("c = 0", "c = 1"))
        compare = ["compare", *run[1:4], "--against", "out.npy"]
        for words in (run, compare, [*run[:4], "--record", "made.npz"]):
            self.assertIn("never wrote 96 of the 288", self.call(*words).stderr)

    def test_a_build_error_names_its_line(self):
        self.assertRefused(self.words(HALVE.replace("gain *", "gian *")), "line 7:", "gian", code=3)
        self.assertRefused(self.words(HALVE.replace("@type f32", "@type f64")), "line 2:", "f64")
        self.assertRefused(self.words(HALVE.replace("process", "main2")), "no kernel named process", code=3)

    def test_a_write_through_a_null_pointer_is_survived(self):
        self.assertRefused(
            self.words(
                "__kernel void process(TENSORS) { " "*(volatile __global int*)(size_t)source.origin.n = 1; }"
            ),
            "crashed",
            code=3,
        )

    def test_an_endless_loop_is_stopped(self):
        self.assertRefused(
            self.words(
                "__kernel void process(TENSORS) { for (;;) ++*(volatile __global OUT*)out; }", "timeout=0.2"
            ),
            "did not end",
            code=3,
        )

    def test_a_pipeline_file_needs_consent(self):
        self.words(HALVE)
        (self.folder / "p.json").write_text(
            json.dumps({"version": 1, "steps": [{"op": "custom_kernel", "file": "k.cl"}]})
        )
        run = ["run", "in.npy", "--pipeline", "p.json", "--device", "cpu"]
        self.assertRefused([*run, "-o", "out.npy"], "--allow-kernels")
        self.call(*run, "--record", "record.npz", "--allow-kernels")
        compare = ["compare", "record.npz", "--against", "record.npz", "--device", "cpu"]
        self.assertRefused(compare, "--allow-kernels")
        self.call(*compare, "--allow-kernels")


if __name__ == "__main__":
    unittest.main()

"""What users stored with a release opens in every later one. These fixtures never change."""
import json
import unittest

import numpy as np

from program import FIXTURES, ProgramTest, steps

PIPELINE = FIXTURES / "pipeline_v1.json"
# From `run --record` with that pipeline on the reference, on the sample resized to 8×12.
RECORD = FIXTURES / "record_v1.npz"
# Likewise, of an inversion, a blur and a resize on 8×8 RGBA noise.
ALPHA_RECORD = FIXTURES / "record_v1_alpha.npz"
# On PoCL, of a 2×3×2×5×6 array that it folded, through a table from a file, a quarter turn and a kernel.
STACK_RECORD = FIXTURES / "record_v1_stack.npz"


class StoredFiles(ProgramTest):
    def test_version_1_still_gives_its_recorded_results(self):
        stored = [step["op"] for step in json.loads(PIPELINE.read_text())["steps"]]
        verdict = self.answer("compare", RECORD, "--against", RECORD, "--device", "reference")
        self.assertTrue(verdict["match"])
        self.assertEqual([step["op"] for step in verdict["steps"]], stored)

        self.call("run", f"{RECORD}#input", "--pipeline", PIPELINE, "--device", "reference", "-o", "out.npy")
        with np.load(RECORD) as record:
            np.testing.assert_array_equal(self.load("out.npy"), record[f"step{len(stored) - 1}"])

    def test_a_version_1_record_of_a_picture_with_alpha_still_matches(self):
        verdict = self.answer("compare", ALPHA_RECORD, "--against", ALPHA_RECORD, "--device", "reference")
        self.assertEqual([step["mismatches"] for step in verdict["steps"]], [0, 0, 0])
        # It says outside=keep, which makes no difference where nothing is outside.
        chain = steps("lut curve=invert", "gaussian_blur weigh_alpha=false",
                      "resize size=5 weigh_alpha=false")
        self.call("compare", ALPHA_RECORD, *chain, "--against", ALPHA_RECORD)

    def test_a_version_1_record_of_a_folded_stack_and_a_kernel_still_matches(self):
        verdict = self.answer("compare", STACK_RECORD, "--against", STACK_RECORD, "--allow-kernels")
        self.assertEqual([step["mismatches"] for step in verdict["steps"]], [0, 0, 0])
        # The same array now keeps its five axes, and is still that record's input.
        with np.load(STACK_RECORD) as record:
            self.save("stack.npy", record["input"].reshape(2, 3, 2, 5, 6))
        self.call("compare", "stack.npy", "--against", STACK_RECORD, "--allow-kernels")


if __name__ == "__main__":
    unittest.main()

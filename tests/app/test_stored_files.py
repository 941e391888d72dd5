"""What users stored with a release opens in every later one. These fixtures never change."""
import json
import unittest

import numpy as np

from program import FIXTURES, ProgramTest

PIPELINE = FIXTURES / "pipeline_v1.json"
# From `run --record` with that pipeline on the reference, on the sample resized to 8×12.
RECORD = FIXTURES / "record_v1.npz"


class StoredFiles(ProgramTest):
    def test_version_1_still_gives_its_recorded_results(self):
        stored = [step["op"] for step in json.loads(PIPELINE.read_text())["steps"]]
        verdict = self.answer("compare", RECORD, "--against", RECORD, "--device", "reference")
        self.assertTrue(verdict["match"])
        self.assertEqual([step["op"] for step in verdict["steps"]], stored)

        self.call("run", f"{RECORD}#input", "--pipeline", PIPELINE, "--device", "reference", "-o", "out.npy")
        with np.load(RECORD) as record:
            np.testing.assert_array_equal(self.load("out.npy"), record[f"step{len(stored) - 1}"])


if __name__ == "__main__":
    unittest.main()

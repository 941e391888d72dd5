"""Tiles, the tuner, and what a device keeps on disk."""

import json
import unittest
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from program import ProgramTest, picture, steps

CHAIN = steps("lut curve=invert", "gaussian_blur sigma=2", "orient rotate=90", "space_to_batch")


class DeviceState(ProgramTest):
    def test_a_capped_device_runs_in_tiles_with_the_same_result(self):
        run = ["run", self.save("in.npy", picture(shape=(700, 800, 3))), *CHAIN]
        self.assertEqual(self.answer(*run, "-o", "whole.npy")["files"][0]["tiles"], 1)
        self.assertGreater(
            self.answer(*run, "-o", "tiled.npy", "--device-memory", "2")["files"][0]["tiles"], 1
        )
        np.testing.assert_array_equal(self.load("tiled.npy"), self.load("whole.npy"))
        self.call("compare", "in.npy", *CHAIN, "--against", "whole.npy", "--device-memory", "2")
        wide = self.save("wide.npy", picture(shape=(4, 400_000)))
        self.assertRefused(
            ["run", wide, *steps("median"), "-o", "no.npy", "--device-memory", "1"],
            "step 1 (median)",
            "needs 1.1 MiB",
            "limit is 1.0 MiB",
            code=3,
        )

    def test_an_image_past_the_largest_allocation_runs_in_tiles(self):
        row = picture(shape=(1, 20000, 3))
        image = row + np.arange(10000, dtype=np.uint8)[:, None, None]
        self.environment["POCL_MEMORY_LIMIT"] = "1"
        found = self.answer("run", self.save("in.npy", image), *steps("lut curve=invert"), "-o", "out.npy")
        self.assertGreater(found["files"][0]["tiles"], 1)
        self.assertTrue(np.array_equal(self.load("out.npy"), ~image))
        self.call("run", "out.npy", "--as-shown", "--view", "range=type", "-o", "shown.npy")
        self.assertTrue(np.array_equal(self.load("shown.npy"), ~image))

    def test_the_tuners_winner_is_used_and_damage_is_mended(self):
        cache = self.folder / "cache/tensorloupe"
        self.environment.update(XDG_CACHE_HOME=str(cache.parent))
        task = [self.save("in.npy", picture()), *steps("lut")]
        trials = self.answer("tune", *task)["stages"][0]["trials"]
        self.assertEqual([trial["flaw"] for trial in trials], [None] * len(trials))

        def schedule():
            return self.answer("bench", *task, "--repeat", "1")["devices"][0]["steps"][0]["schedule"]

        tuning = json.loads((cache / "tuning.json").read_text())
        for winners in tuning["devices"].values():
            winners.update(dict.fromkeys(winners, trials[-1]["schedule"]))
        (cache / "tuning.json").write_text(json.dumps(tuning))
        self.assertEqual(schedule(), trials[-1]["schedule"])

        for file in (cache / "tuning.json", *(cache / "programs").iterdir()):
            file.write_bytes(file.read_bytes()[:40])
        self.assertEqual(schedule(), trials[0]["schedule"])

    def test_the_tuner_rejects_a_schedule_with_wrong_output(self):
        self.environment["XDG_CACHE_HOME"] = str(self.folder / "cache")
        self.break_device("spoil rearrange_shuffled")
        stage = self.answer("tune", self.save("in.npy", picture()), *steps("space_to_batch"))["stages"][0]
        self.assertTrue(stage["winner"].startswith("shuffles"))
        flaws = {trial["schedule"].split()[0]: trial["flaw"] for trial in stage["trials"]}
        self.assertEqual(flaws, {"shuffles": None, "pixels": "1 values are wrong"})

    def test_two_copies_share_an_empty_cache(self):
        cache = self.folder / "cache/tensorloupe"
        self.environment["XDG_CACHE_HOME"] = str(cache.parent)
        self.save("in.npy", picture())
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda step: self.call("tune", "in.npy", *steps(step)), ["orient", "channels"] * 2))
        (winners,) = json.loads((cache / "tuning.json").read_text())["devices"].values()
        self.assertEqual(len(winners), 2)
        self.call("run", "in.npy", *steps("channels"), "-o", "out.npy")
        np.testing.assert_array_equal(self.load("out.npy"), picture()[..., ::-1])


if __name__ == "__main__":
    unittest.main()

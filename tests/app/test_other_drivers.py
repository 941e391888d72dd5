"""Drivers with limits and faults, and the two commands that check them."""

import unittest

import numpy as np
from scipy import ndimage

from program import ProgramTest, picture, steps

CHAIN = steps("lut curve=invert", "filter preset=emboss", "space_to_batch")


class DriverTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.environment["XDG_CACHE_HOME"] = str(self.folder / "cache")
        self.save("in.npy", picture(shape=(40, 64, 3)))

    def run_chain(self, *chain, name="in.npy"):
        """Checks the result against the reference's, and returns what the run said."""
        said = self.call("run", name, *chain, "-o", "out.npy", "--force").stderr
        self.call("run", name, *chain, "-o", "expected.npy", "--force", "--device", "reference")
        self.assertEqual(self.load("out.npy").tobytes(), self.load("expected.npy").tobytes())
        return said


class Fallbacks(DriverTest):
    def test_small_limits_are_kept_from_the_start(self):
        self.break_device("gpu,small")
        self.assertNotIn("in place of", self.run_chain(*CHAIN))

    def test_a_kernel_that_cannot_have_its_group_gives_way(self):
        self.break_device("gpu,crowded")
        self.assertIn("needs groups of 128, and its limit is 64", self.run_chain(*CHAIN))

    def test_a_schedule_that_does_not_build_or_launch_gives_way(self):
        for fault, cause in (("build", "CL_BUILD_PROGRAM_FAILURE"), ("launch", "CL_OUT_OF_RESOURCES")):
            self.break_device(fault + " filter_ring")
            said = self.run_chain(*steps("filter preset=emboss"))
            for words in ("it ran as portable", "in place of ring", cause):
                self.assertIn(words, said)

    def test_the_tuner_skips_a_schedule_that_does_not_build(self):
        self.break_device("build filter_ring")
        stage = self.answer("tune", "in.npy", *steps("filter"))["stages"][0]
        self.assertTrue(stage["winner"].startswith("portable"))
        self.assertIn("CL_BUILD_PROGRAM_FAILURE", stage["trials"][0]["flaw"])

    def test_an_unknown_driver_has_each_schedule_checked_once(self):
        self.break_device("unknown,spoil filter_ring")
        self.assertIn("wrong values when it was first checked", self.run_chain(*CHAIN))
        self.break_device("unknown")
        self.assertIn("wrong values when it was first checked", self.run_chain(*CHAIN))

    def test_exact_steps_keep_subnormals_that_the_device_flushes(self):
        self.break_device("unknown,flush")
        chain = steps("normalize mean=0 std=0.5 scale=1 to=f32")
        self.save("tiny.npy", np.float32([[1e-40, -3e-45, 0, 1]] * 5))
        self.assertIn("flush its subnormal values", self.run_chain(*chain, name="tiny.npy"))
        self.save("usual.npy", np.float32([[1e-20, -3, 0, 1]] * 5))
        self.assertNotIn("subnormal", self.run_chain(*chain, name="usual.npy"))
        self.call("compare", "in.npy", *steps("gaussian_blur", "conv2d"), "--against", "reference")

    def test_invented_event_times_give_way_to_the_clock(self):
        self.break_device("timeless")
        step = self.answer("bench", "in.npy", *steps("lut"), "--repeat", "1")["devices"][0]["steps"][0]
        self.assertIn("by the wall clock", step["schedule"])

    def test_a_device_that_cannot_run_us_is_listed_but_never_chosen(self):
        self.break_device("old")
        listed = self.answer("devices")
        self.assertIn("OpenCL C 1.1", listed[0]["unusable"])
        self.assertIn("reference", self.call("run", "in.npy", *CHAIN, "-o", "out.npy").stderr)
        self.assertRefused(["run", "in.npy", "--device", "0", "-o", "no.npy"], "1.2 is needed", code=3)


class Checks(DriverTest):
    def test_the_self_test_catches_a_broken_kernel_and_retires_it(self):
        self.break_device("spoil filter_ring")
        found = self.answer("selftest", "--device", "cpu", code=1)["operations"]
        failed = {each["op"] for each in found if not each["passed"]}
        self.assertEqual(failed - {"gaussian_blur", "unsharp_mask"}, {"filter"})
        self.assertGreater(len(found), 25)
        self.assertIn("failed the self-test", self.run_chain(*steps("filter preset=emboss")))

    def test_all_devices_have_a_column_and_one_that_fails_stops_no_other(self):
        words = ["compare", "in.npy", *CHAIN, "--all-devices"]
        devices = self.answer(*words, "--report", "all.html")["devices"]
        self.assertEqual([each["name"] for each in devices[-2:]], ["reference", "opencv"])
        for step in range(3):
            self.assertEqual(sum(each["steps"][step]["fastest"] for each in devices), 1)
        self.assertIn("on every device", (self.folder / "all.html").read_text())
        self.break_device("spoil filter_ring")
        devices = self.answer(*words, code=1)["devices"]
        self.assertEqual([each["match"] for each in devices], [False, True, True])
        self.break_device("allocate")
        devices = self.answer(*words, code=3)["devices"]
        self.assertIn("CL_MEM_OBJECT_ALLOCATION_FAILURE", devices[0]["error"])
        self.assertEqual([len(each["steps"]) for each in devices], [0, 3, 3])

    def test_opencv_has_conv2d(self):
        self.save("weights.npy", np.random.default_rng(1).normal(size=(6, 1, 3, 2)).astype(np.float32))
        for step in (
            "conv2d",
            "conv2d weights=weights.npy groups=3 strides=2,1 dilations=1,2 activation=relu",
        ):
            words = ["compare", "in.npy", *steps(step), "--device", "opencv", "--against", "reference"]
            self.assertNotIn("not in OpenCV", self.call(*words).stderr)


class LongSteps(DriverTest):
    def test_a_large_window_is_pooled_in_two_passes(self):
        self.call("run", "in.npy", *steps("pool window=15,13 strides=1 pads=7,6,7,6"), "-o", "out.npy")
        expected = ndimage.maximum_filter(self.load("in.npy"), (15, 13, 1), mode="nearest")
        np.testing.assert_array_equal(self.load("out.npy"), expected)

    def test_a_very_long_average_loses_nothing(self):
        self.save("long.npy", np.full((1, 3_000_000), 60001, np.uint16))
        self.call("run", "long.npy", *steps("resize method=area size=2,2"), "-o", "out.npy")
        np.testing.assert_array_equal(self.load("out.npy"), np.full((2, 2), 60001))


if __name__ == "__main__":
    unittest.main()

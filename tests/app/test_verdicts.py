"""`compare` on data that is plainly wrong, and on right data in another form."""
import json
import unittest

import numpy as np

from program import ProgramTest, picture, steps

DEVICES = ("cpu", "reference")


def normal(shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


class Files(ProgramTest):
    def against(self, a, b, *words, code):
        first, second = self.save("a.npy", a), self.save("b.npy", b)
        return self.answer("compare", first, "--against", second, *words, code=code)

    def test_no_tolerance_is_absolute(self):
        gradients = 1e-6 * normal((20, 30))
        self.against(gradients, -gradients, code=1)
        self.against(gradients, gradients * np.float32(1 + 1e-6), code=0)
        self.against(np.float16(100 * gradients), np.zeros((20, 30), np.float16), code=1)
        self.against(np.zeros((20, 30), np.float16), np.float16(100 * gradients), code=1)
        self.against(gradients, -gradients, "--atol", "1e-4", code=0)

    def test_64_bit_values_are_compared_as_stored(self):
        self.assertEqual(self.against(np.full(3, 1e300), np.full(3, 1e200), code=1)["max_abs"], 1e300)
        self.assertEqual(self.against(np.full(3, 1e300), np.full(3, 1e300), code=0)["verdict"], "identical")
        self.against(np.full(3, 1e-300), np.full(3, 1e-200), code=1)
        self.against(np.ones(3), np.ones(3) + 1e-9, code=1)
        for large in (np.int64([-2**62, 2**62]), np.uint64([2**64 - 2, 2**63])):
            self.assertEqual(self.against(large, large + large.dtype.type(1), code=1)["max_abs"], 1)
            self.against(large, large, code=0)
        self.save("huge.npy", np.full(3, 1e300))
        self.assertRefused(["run", "huge.npy", "-o", "out.npy"], "does not fit in f32")
        self.assertRefused(["compare", "huge.npy", *steps("lut"), "--against", "huge.npy"], "does not fit")

    def test_other_types_are_never_identical(self):
        for other in (np.float16, np.float64, np.int64, np.uint8):
            found = self.against(np.float32(picture()), other(picture()), code=0)
            self.assertEqual(found["verdict"], "same values, other type")
            self.assertNotIn("identical", self.call("compare", "a.npy", "--against", "b.npy").stdout)

    def test_a_dump_in_another_layout_differs_until_it_is_described(self):
        planar = steps("transpose layout=nchw")
        for dump in (picture()[None], picture().ravel()):
            found = self.against(picture(), dump, *planar, code=1)
            self.assertEqual((found["match"], found["verdict"]), (False, "same values, other layout"))
            self.against(picture(), dump, *planar, "--against-layout", "nhwc", code=0)
        self.save("b.npy", picture()[None])
        found = self.answer("explain", "a.npy", *planar, "--against", "b.npy")
        self.assertFalse(found["given"]["match"])
        self.assertEqual([change["kind"] for change in found["candidates"][0]["changes"]], ["against"])

    def test_a_flat_dump_is_taken_in_the_results_order(self):
        chain = steps("normalize preset=imagenet to=f32", "transpose layout=nchw")
        mean, deviation = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])
        # Each of these levels is nearly its channel's mean, so the result is what is left of larger terms.
        image = np.full((12, 16, 3), (124, 116, 104), np.uint8)
        image[0] = picture()[0]
        dump = ((np.float32(image) / 255 - mean) / deviation).transpose(2, 0, 1).ravel()
        self.against(image, dump, *chain, code=0)
        np.savetxt(self.folder / "dump.txt", dump)
        self.call("compare", "a.npy", *chain, "--against", "dump.txt")
        swapped = steps("channels") + chain
        self.call("compare", "a.npy", *swapped, "--against", "dump.txt", code=1)
        explained = self.answer("explain", "a.npy", *swapped, "--against", "dump.txt")
        self.assertTrue(explained["candidates"][0]["match"])
        short = self.save("short.npy", dump[1:])
        self.assertRefused(["compare", "a.npy", *chain, "--against", short], "differ")

    def test_notes_reach_the_json(self):
        found = self.against(np.float32([[300, 1]]), np.int64([[255, 1]]), *steps("depth_convert to=u8"),
                             code=0)
        self.assertIn("step 1 (depth_convert): 1 value did not fit in u8", found["notes"][0])


class Records(ProgramTest):
    def expect_caught(self, values, chain, spoil):
        self.call("run", self.save("in.npy", values), *chain, "--record", "made.npz", "--force")
        arrays = dict(self.load("made.npz"))
        np.savez(self.folder / "spoiled.npz", **{**arrays, "step1": spoil(arrays["step1"])})
        for device in DEVICES:
            self.call("compare", "made.npz", "--against", "made.npz", "--device", device)
            found = self.answer("compare", "spoiled.npz", "--against", "spoiled.npz", "--device", device,
                                code=1)
            self.assertEqual(found["first_divergent_step"], 1)

    def test_an_outlier_hides_nothing(self):
        for outlier in (1e9, -3e38):
            values = np.abs(normal((40, 50)))
            values[2, 2] = outlier
            self.expect_caught(values, steps("gaussian_blur"),
                               lambda blurred: blurred * (np.arange(40) < 8)[:, None])

    def test_a_convolution_rounded_to_half_is_caught(self):
        chain = steps("conv2d weights=" + self.save("weights.npy", 0.05 * normal((8, 256, 3, 3), 1)))
        self.expect_caught(normal((1, 256, 8, 8)), chain, lambda result: np.float32(np.float16(result)))
        self.save("dump.npy", self.load("spoiled.npz")["step1"])
        self.call("compare", "in.npy", *chain, "--against", "dump.npy", code=1)

    def test_what_is_sent_to_others_names_no_folder(self):
        source = self.folder / self.save("private/in.npy", picture())
        kernel = self.folder / self.save("private/kernel.npy", np.eye(3) / 3)
        chain = steps(f"filter kernel={kernel}", f"filter kernel={kernel} enabled=false")
        (self.folder / "out").mkdir()
        self.call("run", source, *chain, "--record", "out/made.npz", "-o", "private/dump.npy")
        self.call("compare", source, *chain, "--against", self.folder / "private/dump.npy",
                  "--report", "report.html")
        manifest = json.dumps(json.loads(self.load("out/made.npz")["manifest"].tobytes()))
        for text in (manifest, (self.folder / "report.html").read_text()):
            self.assertIn("kernel.npy", text)
            self.assertNotIn("private/", text)


if __name__ == "__main__":
    unittest.main()

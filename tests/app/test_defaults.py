"""With no option given, no value changes unseen and no layout is assumed."""
import unittest

import numpy as np
from PIL import Image, ImageCms

from program import FIXTURES, ProgramTest, picture, steps
from fixtures.resize_cases import PASS_ORDER_CASES, noise


class Notes(ProgramTest):
    def notes_of(self, values, *texts):
        source = self.save("in.npy", values)
        done = self.call("run", source, *steps(*texts), "-o", "out.npy", "--force", "--json")
        notes = self.answer("run", "in.npy", *steps(*texts), "-o", "out.npy", "--force")["files"][0]["notes"]
        for note in notes:
            self.assertIn(note, done.stderr)
        return notes

    def test_run_counts_what_a_step_clipped(self):
        wide = np.uint16([[0, 255, 256, 1000]])
        self.assertRegex(self.notes_of(wide, "depth_convert to=u8")[0],
                         r"^step 1 \(depth_convert\): 2 values")
        for values in ("s16", "u8 shift=8", "u8 rescale=true", "u8 policy=wrap"):
            self.assertEqual(self.notes_of(wide, "depth_convert to=" + values), [], values)

    def test_normalizes_warning_reaches_run(self):
        self.assertIn("set scale", self.notes_of(picture()[..., 0], "depth_convert", "normalize mean=0.5")[0])
        gray = picture()[..., 0]
        self.assertEqual(self.notes_of(gray, "depth_convert rescale=true", "normalize mean=0.5"), [])


class Layouts(ProgramTest):
    def test_a_step_that_depends_on_an_unsettled_layout_names_both_readings(self):
        self.save("weights.npy", np.ones((64, 64, 3, 3), np.float32))
        for words in (steps("gaussian_blur"), steps("normalize mean=1,2,3"), steps("transpose"),
                      ["--as-shown"]):
            self.assertRefused(["run", "weights.npy", *words, "-o", "out.npy"], "nhwc", "nchw", "--layout")
        self.call("run", "weights.npy", *steps("gaussian_blur"), "--layout", "nchw", "-o", "blurred.npy")
        self.call("run", "weights.npy", *steps("lut curve=invert", "depth_convert to=f16"), "-o", "half.npy")
        self.assertEqual(self.load("half.npy").shape, (64, 64, 3, 3))
        self.assertRefused(["run", "weights.npy", *steps("lut", "pool"), "-o", "out.npy"],
                           "step 2", "--layout")

    def test_a_record_keeps_the_doubt(self):
        self.call("run", self.save("in.npy", np.ones((8, 20, 30), np.uint8)), "--record", "made.npz")
        self.assertRefused(["run", "made.npz", *steps("pool"), "-o", "out.npy"], "hwc", "chw")
        self.call("run", "made.npz", *steps("pool"), "--layout", "chw", "-o", "out.npy")


class Pictures(ProgramTest):
    def test_pillows_presets_weigh_by_alpha_as_pillow_does(self):
        for channels in (2, 4):
            values = picture(5, (30, 41, channels))
            values[:10, :, -1] = 0
            values[20:, :, -1] = 255
            image = Image.fromarray(values)
            image.save(self.folder / "in.png")
            for name, method in (("bilinear", Image.BILINEAR), ("lanczos", Image.LANCZOS)):
                for device in ("cpu", "reference"):
                    self.call("run", "in.png", *steps(f"resize preset=pillow_{name} size=17,60"),
                              "--device", device, "-o", "out.npy", "--force")
                    np.testing.assert_array_equal(self.load("out.npy"), image.resize((60, 17), method))

    def test_pillows_presets_take_the_axes_in_their_releases_order(self):
        for prefix, major in (("pillow", 12), ("pillow13", 13)):
            for key, expected in np.load(FIXTURES / f"pillow_{major}.npz").items():
                name, index = key.split()
                source, (height, width) = PASS_ORDER_CASES[int(index)]
                self.call("run", self.save("in.npy", noise(source)), "--layout", "hwc", "-o", "out.npy",
                          "--force", *steps(f"resize preset={prefix}_{name} size={height},{width}"))
                np.testing.assert_array_equal(self.load("out.npy"), expected, f"{prefix} {key}")

    def test_explain_tells_pillows_releases_apart(self):
        source, (height, width) = PASS_ORDER_CASES[0]
        dump = self.save("dump.npy", np.load(FIXTURES / "pillow_13.npz")["bicubic 0"])
        found = self.answer("explain", self.save("in.npy", noise(source)), "--against", dump,
                            *steps(f"resize preset=pillow_bicubic size={height},{width}"))
        self.assertIn("pillow13_bicubic", found["candidates"][0]["changes"][0]["text"])

    def test_a_profile_lasts_as_long_as_the_colours(self):
        profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
        Image.fromarray(picture()).save(self.folder / "in.png", icc_profile=profile)
        self.call("run", "in.png", "--record", "made.npz")
        cases = [("in.png", ["--as-shown"], profile), ("made.npz", steps("gaussian_blur"), profile),
                 ("in.png", steps("channels"), None),
                 ("in.png", steps("color conversion=srgb_to_linear"), None),
                 ("in.png", ["--as-shown", "--view", "channels=grid"], None)]
        for source, words, expected in cases:
            self.call("run", source, *words, "-o", "out.png", "--force")
            with Image.open(self.folder / "out.png") as written:
                self.assertEqual(written.info.get("icc_profile"), expected, words)


if __name__ == "__main__":
    unittest.main()

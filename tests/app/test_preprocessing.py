"""The pre-processing operations against answers from outside. Conformance covers the devices."""

import colorsys
import os
import unittest
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from program import EXAMPLES, FIXTURES, ProgramTest, example_input, picture, steps
from fixtures.resize_cases import CASES, noise, sampled

IDENTITY_CUBE = "".join(f"{r} {g} {b}\n" for b in (0, 1) for g in (0, 1) for r in (0, 1))


class Preprocessing(ProgramTest):
    def result(self, values, *chain, words=()):
        self.call(
            "run",
            self.save("in.npy", values),
            *steps(*chain),
            *words,
            "-o",
            "out.npy",
            "--force",
            "--device",
            "reference",
        )
        return self.load("out.npy")

    def assertWithin(self, actual, expected, distance, message=""):
        self.assertEqual(np.shape(actual), np.shape(expected), message)
        self.assertLessEqual(np.abs(np.float64(actual) - expected).max(), distance, message)

    def test_each_resize_preset_is_within_a_level_of_its_library(self):
        fixtures = np.load(FIXTURES / "resize.npz")
        # Pillow 13's have fixtures of their own.
        for preset in (name for name in self.answer("ops", "resize")["presets"] if "pillow13" not in name):
            for index, (source, size) in enumerate(CASES):
                resized = self.result(noise(source), f"resize preset={preset} size={size[0]},{size[1]}")
                is_exact = preset.startswith("pillow") or preset.endswith("nearest")
                self.assertWithin(
                    sampled(resized),
                    fixtures[f"{preset} {index}"],
                    0 if is_exact else 1,
                    f"{preset} from {source}",
                )

    def test_a_row_shrunk_to_one_pixel(self):
        for step, level in (("", 0), ("preset=pillow_bilinear", 53), ("method=area", 64)):
            self.assertEqual(self.result(np.uint8([[0, 0, 0, 255]]), f"resize size=1 {step}").item(), level)

    def test_a_stretched_filter_keeps_the_brightness(self):
        flat = np.full((1, 9000), 200, np.uint8)
        for taps in ("exact", "opencv", "pillow", "torch"):
            step = f"resize size=1,2 method=cubic antialias=true taps={taps}"
            self.assertEqual(self.result(flat, step).tolist(), [[200, 200]], taps)

    def test_the_imagenet_example_matches_torchvision(self):
        planes = self.result(noise((480, 640)), words=["--pipeline", EXAMPLES / "imagenet_input.json"])
        self.assertWithin(
            sampled(planes[0].transpose(1, 2, 0)), np.load(FIXTURES / "resize.npz")["imagenet"], 1e-6
        )

    def test_the_sample_frame_shows_the_sample(self):
        self.call("run", "@sample", "--step", "depth_convert to=u8 rescale=true", "-o", "picture.npy")
        self.call("run", "@sample_nv12", "--step", "color conversion=nv12_to_rgb", "-o", "frame.npy")
        expected, decoded = (np.load(self.folder / name) for name in ("picture.npy", "frame.npy"))
        # Only edges lose by the halved chroma.
        self.assertLessEqual(np.percentile(np.abs(decoded.astype(int) - expected), 75), 1)

    def test_sizes_follow_their_rules(self):
        for step, shape in (
            ("resize short_side=5", (5, 6)),
            ("resize fit=9,9", (7, 9)),
            ("crop", (12, 12)),
            ("pad multiple=5", (15, 20)),
            ("pool", (6, 8)),
        ):
            self.assertEqual(self.result(picture(), step).shape[:2], shape, step)

    def test_rearrangements_agree_with_numpy(self):
        image = picture()
        for step, expected in (
            ("crop size=9,11", image[2:11, 2:13]),
            ("crop size=9 center=floor", image[1:10, 3:12]),
            ("pad size=15,16 fill=7", np.pad(image, ((1, 2), (0, 0), (0, 0)), constant_values=7)),
            ("pad pads=20 border=reflect101", np.pad(image, ((20,), (20,), (0,)), "reflect")),
            ("orient rotate=90 flip=vertical", np.rot90(image, -1)[::-1]),
            ("orient rotate=270", np.rot90(image)),
            ("channels", image[..., ::-1]),
            ("channels order=1", image[..., 1:2]),
            ("transpose layout=nchw", image.transpose(2, 0, 1)[None]),
        ):
            np.testing.assert_array_equal(self.result(image, step), expected, step)

    def test_filters_agree_with_scipy(self):
        gray = picture()[..., 0]
        floats = np.float64(gray)
        for size in (3, 5):
            self.assertWithin(
                self.result(gray, f"median size={size}"), ndimage.median_filter(gray, size, mode="nearest"), 0
            )
        self.assertWithin(
            self.result(gray, "edges"),
            np.hypot(*(ndimage.sobel(floats, axis, mode="mirror") for axis in (0, 1))),
            1e-4,
        )
        self.assertWithin(
            self.result(gray, "unsharp_mask amount=2 to=f32"),
            3 * floats - 2 * ndimage.gaussian_filter(floats, 1, mode="mirror", truncate=3),
            1e-4,
        )

    def test_colours_agree_with_pillow_and_the_standards(self):
        image = Image.fromarray(picture())
        self.assertWithin(self.result(picture(), "color")[..., 0], np.asarray(image.convert("L")), 1)
        self.assertWithin(
            self.result(picture(), "color conversion=rgb_to_ycbcr"), np.asarray(image.convert("YCbCr")), 1
        )
        unit = np.float32(picture() / 255)
        self.assertWithin(
            self.result(unit, "color conversion=rgb_to_hsv"),
            np.apply_along_axis(lambda rgb: colorsys.rgb_to_hsv(*rgb), 2, unit),
            1e-6,
        )
        for there, back in (
            ("rgb_to_hsv", "hsv_to_rgb"),
            ("srgb_to_linear", "linear_to_srgb"),
            ("rgb_to_ycbcr matrix=bt709 range=limited", "ycbcr_to_rgb matrix=bt709 range=limited"),
        ):
            self.assertWithin(
                self.result(unit, f"color conversion={there}", f"color conversion={back}"), unit, 1e-5
            )
        self.assertEqual(self.result(np.uint8([[128]]), "color conversion=srgb_to_linear").item(), 55)
        red = np.uint8([[[255, 0, 0]]])
        self.assertWithin(
            self.result(red, "color conversion=rgb_to_ycbcr matrix=bt709 range=limited"),
            [[[63, 102, 240]]],
            0,
        )

    def test_video_frames_find_their_chroma(self):
        # Red on the left and blue on the right, as BT.601 video has them.
        luma = [[81, 81, 41, 41]] * 2
        for name, chroma in (
            ("nv12", [90, 240, 240, 110]),
            ("nv21", [240, 90, 110, 240]),
            ("i420", [90, 240, 240, 110]),
        ):
            self.assertWithin(
                self.result(np.uint8([*luma, chroma]), f"color conversion={name}_to_rgb"),
                [[[255, 0, 0]] * 2 + [[0, 0, 255]] * 2] * 2,
                1,
                name,
            )

    def test_a_cube_has_red_fastest_and_an_input_range(self):
        (self.folder / "half.cube").write_text("LUT_3D_SIZE 2\nLUT_3D_INPUT_RANGE 0 2\n" + IDENTITY_CUBE)
        self.assertWithin(
            self.result(np.float32([[[1, 0.5, 0]]]), "lut3d file=half.cube"), [[[0.5, 0.25, 0]]], 0
        )
        (self.folder / "bad.cube").write_text("LUT_3D_SIZE 2\n0 0 0\n1 0,5 0\n")
        self.assertRefused(
            ["run", "in.npy", *steps("lut3d file=bad.cube"), "-o", "no.npy"], "bad.cube", "line 3"
        )

    def test_public_cubes_load_however_they_are_saved(self):
        cubes = sorted(Path(os.environ["TL_DATA_DIR"]).glob("files/cube/*.cube"))
        if not cubes:
            self.skipTest("there are no public files")
        for cube in cubes:
            (self.folder / "saved.cube").write_text(cube.read_text(), "utf-8-sig", newline="\r\n")
            np.testing.assert_array_equal(
                self.result(picture(), "lut3d file=saved.cube"), self.result(picture(), f"lut3d file={cube}")
            )

    def test_opencv_has_equivalents(self):
        for step in (
            "resize preset=opencv_linear size=7,9",
            "resize preset=opencv_area size=5,7",
            "crop",
            "pad pads=2",
            "orient rotate=90 flip=horizontal",
            "channels",
            "color",
            "color conversion=rgb_to_ycbcr",
            "pool kind=average",
            "pool window=3 strides=1 pads=1",
            "median size=5",
            "unsharp_mask",
            "edges",
            "quantize scale=2",
            "dequantize scale=0.5 zero_point=3",
        ):
            found = self.answer(
                "compare",
                self.save("in.npy", picture()),
                *steps(step),
                "--device",
                "reference",
                "--against",
                "opencv",
                "--atol",
                "2",
            )
            self.assertNotIn("b_fallback", found["steps"][0], step)

    def test_a_dilated_convolution_is_rebuilt_from_three_steps(self):
        rebuilt = self.result(picture(), words=["--pipeline", EXAMPLES / "dilated_convolution.json"])
        self.assertWithin(rebuilt[0], self.result(picture(), "normalize to=f32", "conv2d dilations=2"), 0)

    def test_every_example_runs(self):
        for example in EXAMPLES.glob("*.json"):
            small = self.save("in.npy", example_input(example))
            self.call(
                "run",
                small,
                "--pipeline",
                example,
                "-o",
                "out.npy",
                "--force",
                "--allow-kernels",
                "--device",
                "cpu" if "kernel" in example.name else "reference",
            )


if __name__ == "__main__":
    unittest.main()

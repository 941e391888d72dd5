"""The imaging operations against SciPy, scikit-image and OpenCV, and the formats of cameras."""

import unittest

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage import color, filters, transform

from program import EXAMPLES, ProgramTest, picture, steps


class ImagingTest(ProgramTest):
    def result(self, values, *chain, words=()):
        source = self.save("in.npy", values) if isinstance(values, np.ndarray) else values
        self.call("run", source, *steps(*chain), *words, "-o", "out.npy", "--force", "--device", "reference")
        return self.load("out.npy")

    def assertWithin(self, actual, expected, distance, message=""):
        self.assertEqual(np.shape(actual), np.shape(expected), message)
        self.assertLessEqual(np.abs(np.float64(actual) - expected).max(), distance, message)


class Operations(ImagingTest):
    def setUp(self):
        super().setUp()
        self.deep = self.result("@sample", "resize size=61,90 method=area")
        self.photo = np.uint8(self.deep >> 8)
        self.gray = self.photo[..., 1]

    def test_warp_has_exact_weights(self):
        for matrix in (
            [[0.9, 0.3, -4], [-0.2, 1.1, 6], [0, 0, 1]],
            [[1, 0.1, 2], [0, 1, -3], [0.002, 0.001, 1]],
        ):
            inverse = transform.ProjectiveTransform(np.linalg.inv(matrix))
            places = transform.warp_coords(inverse, (50, 70))
            for border, mode in (
                ("constant", "grid-constant"),
                ("replicate", "nearest"),
                ("reflect101", "mirror"),
            ):
                deep = self.deep[..., 0]
                expected = ndimage.map_coordinates(np.float64(deep), places, order=1, mode=mode)
                self.assertWithin(
                    self.result(deep, f"warp matrix={matrix} size=50,70 border={border}"),
                    expected,
                    0.51,
                    border,
                )

    def test_a_quarter_turn_and_four_corners_move_whole_pixels(self):
        square = self.photo[:60, :60]
        for method in ("nearest", "linear", "cubic"):
            self.assertWithin(self.result(square, f"warp angle=90 method={method}"), np.rot90(square), 0)
        self.assertWithin(
            self.result(square, "warp corners=[[5,2],[24,2],[24,11],[5,11]]"), square[2:12, 5:25], 0
        )

    def test_morphology_ignores_what_is_outside(self):
        y, x = np.mgrid[-3:4, -3:4]
        values = np.int32(self.deep[..., 2])
        for shape, footprint in (("square", x < 4), ("cross", x * y == 0), ("disk", x * x + y * y <= 9)):

            def erode(given):
                return ndimage.minimum_filter(given, footprint=footprint, mode="constant", cval=65535)

            def dilate(given):
                return ndimage.maximum_filter(given, footprint=footprint, mode="constant", cval=0)

            opened, closed = dilate(erode(values)), erode(dilate(values))
            kinds = dict(erode=erode(values), dilate=dilate(values), open=opened, close=closed)
            kinds.update(
                gradient=dilate(values) - erode(values), top_hat=values - opened, black_hat=closed - values
            )
            for kind, expected in kinds.items():
                step = f"morphology kind={kind} shape={shape} radius=3"
                self.assertWithin(self.result(np.uint16(values), step), expected, 0, step)

    def test_large_medians_and_blurs(self):
        deep = self.deep[..., 0]
        for size in (7, 31):
            self.assertWithin(
                self.result(deep, f"median size={size}"), ndimage.median_filter(deep, size, mode="nearest"), 0
            )
        expected = ndimage.gaussian_filter(np.float64(deep), 500, mode="mirror", truncate=3)
        self.assertWithin(self.result(deep, "gaussian_blur sigma=500"), expected, 0.51)
        self.assertRefused(["run", "in.npy", "--step", "median size=33", "-o", "x.npy"], "29, 31")

    def test_stretch_takes_numpys_percentiles(self):
        for values, white in ((self.deep, 65535), (np.float32(self.deep) - 9000, 1)):
            low, high = np.percentile(np.float64(values), [2, 95])
            expected = np.clip((values - low) / (high - low), 0, 1) * white
            self.assertWithin(self.result(values, "stretch low=2 high=95"), expected, white / 65535)

    def test_otsus_threshold_is_found_and_told(self):
        for values in (self.gray, self.deep[..., 1]):
            level = filters.threshold_otsu(values)
            self.assertWithin(self.result(values, "auto_threshold") > 0, values > level, 0)
            said = self.call("run", "in.npy", "--step", "auto_threshold", "-o", "x.npy", "--force").stdout
            self.assertIn(f"threshold {level}", said)

    def test_demosaic_keeps_the_sites_and_rebuilds_a_gray_ramp(self):
        ramp = np.uint16(np.add.outer(np.arange(12) * 300, np.arange(16) * 70))
        mosaic = self.deep[:12, :16, 0]
        for pattern in ("rggb", "grbg", "gbrg", "bggr"):
            for method in ("bilinear", "malvar"):
                step = f"demosaic pattern={pattern} method={method}"
                self.assertWithin(
                    self.result(ramp, step)[2:-2, 2:-2], np.dstack([ramp[2:-2, 2:-2]] * 3), 0, step
                )
                developed = self.result(mosaic, step)
                for site, letter in enumerate(pattern):
                    sites = np.s_[site // 2 :: 2, site % 2 :: 2]
                    self.assertWithin(developed[sites][..., "rgb".index(letter)], mosaic[sites], 0, step)

    def test_malvars_answer_to_one_red_site(self):
        mosaic = np.zeros((9, 9), np.float32)
        mosaic[4, 4] = 8
        red, green, blue = np.moveaxis(self.result(mosaic, "demosaic method=malvar"), 2, 0)
        self.assertEqual([red[4, 4], red[4, 5], red[5, 5]], [8, 4, 2])
        self.assertEqual([green[4, 4], green[4, 6], blue[4, 4], blue[4, 6]], [4, -1, 6, -1.5])
        self.assertEqual([blue[4, 5], blue[3, 4]], [0, 0])

    def test_color_adjust_and_lab(self):
        values = np.float32(self.deep / 65535)
        matrix = [[1.6, -0.4, -0.2], [-0.3, 1.5, -0.2], [0, -0.5, 1.5]]
        mixed = (values * [2, 1, 1.5] * 2**-0.5) @ np.transpose(matrix)
        luma = (mixed @ [0.2126, 0.7152, 0.0722])[..., None]
        step = f"color_adjust exposure=-0.5 gains=2,1,1.5 saturation=1.25 matrix={matrix}"
        self.assertWithin(self.result(values, step), luma + 1.25 * (mixed - luma), 1e-6)
        lab = self.result(values, "color conversion=rgb_to_lab")
        self.assertWithin(lab, color.rgb2lab(values), 0.01)
        self.assertWithin(self.result(lab, "color conversion=lab_to_rgb"), values, 1e-5)

    def test_opencv_agrees(self):
        for values, levels, step in (
            (self.photo, 0, "morphology kind=gradient shape=disk radius=4"),
            (self.photo, 0, "median size=9"),
            (self.photo, 0, "warp matrix=[[1,0,3],[0,1,-2]]"),
            (self.photo, 1, "bilateral radius=3 sigma_color=30"),
            (self.photo, 1, "color_adjust exposure=0.3 saturation=0.5"),
            (self.photo, 1, "color conversion=rgb_to_lab"),
            (self.gray, 0, "equalize"),
            (self.gray, 1, "equalize tiles=4,3 clip=3"),
            (self.deep[..., 1], 1, "equalize tiles=2 clip=40"),
            (self.gray, 0, "auto_threshold method=otsu"),
            (self.gray, 0, "auto_threshold method=triangle"),
            (self.gray, 0, "auto_threshold method=local_mean radius=5 offset=3"),
        ):
            words = ["compare", self.save("in.npy", values), "--step", step, "--against", "opencv"]
            found = self.answer(*words, "--device", "reference", "--atol", "255")["steps"][0]
            self.assertNotIn("b_fallback", found, step)
            self.assertLessEqual(found["max_abs"], levels, step)

    def test_opencv_demosaics_alike_but_for_the_outermost_pixels(self):
        ours = self.result(self.gray, "demosaic pattern=grbg")
        self.call(
            "run", "in.npy", "--step", "demosaic pattern=grbg", "--device", "opencv", "-o", "theirs.npy"
        )
        self.assertWithin(self.load("theirs.npy")[1:-1, 1:-1], ours[1:-1, 1:-1], 1)

    def test_the_example_finds_cells_under_uneven_light(self):
        words = ["--pipeline", EXAMPLES / "threshold_cells.json", "--device", "cpu"]
        self.call("run", "@sample_cells", *words, "-o", "cells.npy")
        mask = self.load("cells.npy") > 0
        for half in (*np.array_split(mask, 2, 0), *np.array_split(mask, 2, 1)):
            self.assertTrue(0.01 < half.mean() < 0.3, half.mean())


class Cameras(ImagingTest):
    def unpacked(self, contents, description):
        (self.folder / "frame.bin").write_bytes(contents)
        return self.result("frame.bin", words=["--raw", description])

    def test_mipi(self):
        row = bytes([0xFF, 0x00, 0x80, 0x01, 0b11_10_01_00])
        expected = [[0x3FC, 0x001, 0x202, 0x007]] * 2
        frame = self.unpacked(row + bytes(3) + row + bytes(3), "format=raw10 shape=2,4 row_stride=8")
        self.assertEqual((frame.tolist(), frame.dtype), (expected, np.uint16))
        self.assertEqual(
            self.unpacked(bytes([0xAB, 0x12, 0x3C]), "format=raw12 shape=1,2").tolist(), [[0xABC, 0x123]]
        )

    def test_video(self):
        luma, blue, red = picture(1, (4, 6)), picture(2, (2, 3)), picture(3, (2, 3))
        expected = np.dstack([luma, *(np.kron(plane, np.ones((2, 2), np.uint8)) for plane in (blue, red))])
        even, odd, u, v = luma[:, ::2], luma[:, 1::2], blue.repeat(2, 0), red.repeat(2, 0)
        for name, planes in dict(
            nv12=[luma, np.dstack([blue, red])],
            nv21=[luma, np.dstack([red, blue])],
            i420=[luma, blue, red],
            yuyv=[np.dstack([even, u, odd, v])],
            uyvy=[np.dstack([u, even, v, odd])],
        ).items():
            frame = b"".join(plane.tobytes() for plane in planes)
            self.assertWithin(self.unpacked(frame, f"format={name} shape=4,6"), expected, 0, name)
            film = bytes(len(frame)) + frame + bytes(len(frame))
            self.assertWithin(self.unpacked(film, f"format={name} shape=4,6 frame=1"), expected, 0, name)
            for wrong in ("", " frame=3"):
                self.assertRefused(
                    ["info", "frame.bin", "--raw", f"format={name} shape=4,6{wrong}"], "frame=0 to frame=2"
                )

        deep = b"".join((np.uint16(plane) << 6).tobytes() for plane in (luma, np.dstack([blue, red])))
        self.assertWithin(self.unpacked(deep, "format=p010 shape=4,6"), np.uint16(expected) << 6, 0)


class Experiments(ImagingTest):
    def test_a_sweep_writes_a_file_for_each_value(self):
        values = picture(shape=(12, 16))
        words = ["run", self.save("in.npy", values), "--step", "median", "--sweep", "1.size=3,5"]
        self.call(*words, "-o", "m{value}.npy")
        for size in (3, 5):
            self.assertWithin(
                self.load(f"m{size}.npy"), ndimage.median_filter(values, size, mode="nearest"), 0
            )
        self.assertRefused([*words, "-o", "same.npy"], "{value}")

    def test_two_sweeps_give_every_pair(self):
        words = ["run", self.save("in.npy", picture()), "--step", "crop name=part size=2"]
        self.call(
            *words,
            "--sweep",
            "part.size=2,3;4,5",
            "--sweep",
            "part.at=0,1",
            "-o",
            "out/{value2} {value1}.npy",
        )
        self.assertEqual(len(self.files("out")), 4)
        self.assertWithin(self.load("out/1 4,5.npy"), picture()[1:5, 1:6], 0)

    def test_a_sweep_with_a_bad_value_writes_nothing(self):
        words = ["run", self.save("in.npy", picture()), "--step", "median", "--sweep", "1.size=3,4"]
        self.assertRefused([*words, "-o", "m{value}.npy"], "size")
        self.assertEqual(self.files(), ["in.npy"])

    def test_the_displays_exposure_and_gamma(self):
        self.save("in.npy", np.uint8([[0, 16, 51, 200]]))
        self.call("run", "in.npy", "--as-shown", "--view", "exposure=1 gamma=2", "-o", "shown.png")
        shown = np.asarray(Image.open(self.folder / "shown.png").convert("L"))
        self.assertWithin(shown, 255 * np.sqrt([[0, 32 / 255, 0.4, 1]]), 0.51)


if __name__ == "__main__":
    unittest.main()

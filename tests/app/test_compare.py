"""`compare`, records and reports."""

import html.parser
import json
import shutil
import unittest
from pathlib import Path

import numpy as np
from PIL import Image
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from program import ProgramTest, picture, steps

FIVE = steps("lut curve=invert", "depth_convert to=u16", "space_to_batch", "normalize", "conv2d")


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


class Compare(ProgramTest):
    def setUp(self):
        super().setUp()
        self.save("in.npy", picture())

    def against_file(self, a, b, *words, code):
        return self.answer(
            "compare", self.save("a.npy", a), "--against", self.save("b.npy", b), *words, code=code
        )

    def test_two_real_implementations_agree(self):
        vendors = self.folder / "vendors"
        vendors.mkdir()
        shutil.copy("/etc/OpenCL/vendors/pocl.icd", vendors)
        (vendors / "oclgrind.icd").write_text(
            str(next(Path("/usr/lib").glob("oclgrind/liboclgrind-rt-icd.so")))
        )
        self.environment["OCL_ICD_VENDORS"] = str(vendors)
        found = self.answer("compare", "in.npy", *FIVE, *steps("gaussian_blur"), "--against", "oclgrind")
        self.assertEqual((found["match"], found["b"]), (True, "Oclgrind Simulator"))
        self.assertNotEqual(found["a"], found["b"])
        self.assertEqual([step["mismatches"] for step in found["steps"][:4]], [0] * 4)

    def test_a_spoiled_step_is_named_and_later_ones_are_clean(self):
        self.break_device("spoil rearrange_shuffled")
        for a, b in (("cpu", "reference"), ("reference", "cpu")):
            words = ["compare", "in.npy", *FIVE, "--device", a, "--against", b]
            found = self.answer(*words, code=1)
            self.assertEqual((found["match"], found["first_divergent_step"]), (False, 3))
            self.assertEqual([step["mismatches"] for step in found["steps"][:4]], [0, 0, 1, 1])
            self.assertEqual(
                [step["verdict"] == "different" for step in found["steps"]],
                [False, False, True, False, False],
            )
            self.assertEqual(found["steps"][3]["own_max_abs"], 0)
            self.assertIn("step 3 (space_to_batch) is the first", self.call(*words, code=1).stdout)

    def test_an_allowed_difference_fails_no_later_step(self):
        found = self.answer(
            "compare",
            "in.npy",
            "--against",
            "reference",
            *steps("gaussian_blur to=f32", "normalize scale=1000 to=f32", "space_to_batch")
        )
        self.assertTrue(found["match"])
        self.assertEqual(
            [step["verdict"] for step in found["steps"]], ["within tolerance"] + ["identical"] * 2
        )
        self.assertGreater(found["steps"][2]["max_abs"], 0)

    def test_opencv_runs_what_it_has_and_marks_the_rest(self):
        found = self.answer(
            "compare",
            "in.npy",
            "--against",
            "opencv",
            "--atol",
            "1",
            *steps(
                "lut curve=gamma gamma=2",
                "filter preset=box",
                "gaussian_blur",
                "space_to_batch",
                "depth_convert to=u16 rescale=true",
                "normalize preset=clip",
            )
        )
        self.assertEqual(
            ["b_fallback" in step for step in found["steps"]], [False] * 3 + [True] + [False] * 2
        )
        self.assertLess(found["steps"][5]["own_max_abs"], 0.002)

    def test_nan_equals_only_nan(self):
        values = np.float32([[np.nan, 1, np.inf]])
        self.assertEqual(self.against_file(values, values, code=0)["mismatches"], 0)
        found = self.against_file(values, np.float32([[0, 1, np.inf]]), "--atol", "1e30", code=1)
        self.assertEqual((found["mismatches"], found["max_abs"]), (1, "inf"))

    def test_a_files_tolerance_follows_the_types(self):
        ones = np.ones((2, 2), np.float32)
        self.assertEqual(
            self.against_file(ones, ones + 1e-5, code=0)["tolerance"],
            {"atol": 0, "rtol": 1e-5, "per_element": True},
        )
        self.against_file(ones, ones + 1e-4, code=1)
        self.assertEqual(self.against_file(np.float16(ones), ones + 1e-3, code=0)["max_ulps"], 1)
        self.assertEqual(self.against_file(np.uint8(ones), ones + 1.8, code=1)["max_ulps"], 2)
        self.against_file(np.uint8(ones), np.uint16(ones + 1), code=1)
        self.against_file(np.uint8(ones), np.uint16(ones + 1), "--atol", "1", code=0)

    def test_axes_align_by_letter_and_other_shapes_are_refused(self):
        self.against_file(picture(), picture().transpose(2, 0, 1)[None], "--against-layout", "nchw", code=0)
        picture().transpose(2, 0, 1).tofile(self.folder / "b.bin")
        self.assertRefused(["compare", "in.npy", "--against", "b.bin"], "--against-raw")
        raw = ["--against-raw", "dtype=u8 shape=3,12,16", "--against-layout", "chw"]
        self.call("compare", "in.npy", "--against", "b.bin", *raw)
        self.assertRefused(
            ["compare", "in.npy", "--against", self.save("c.npy", picture()[1:])], "shapes differ"
        )
        self.assertRefused(["compare", "in.npy", "--against", "nowhere"], "no file 'nowhere'", "no device")

    def test_psnr_and_ssim_agree_with_scikit_image(self):
        ramp = np.add.outer(np.arange(75), np.arange(90))[..., None] + picture(1, (75, 90, 3)) // 4
        noisy = ramp + picture(2, ramp.shape) // 16
        for dtype, scale, span in ((np.uint8, 1, 255), (np.uint16, 200, 65535), (np.float32, 1 / 256, None)):
            a, b = dtype(noisy * scale), dtype(ramp * scale)
            found = self.against_file(a, b, code=1)
            a, b, span = np.float64(a), np.float64(b), span or np.ptp(b)
            self.assertAlmostEqual(found["psnr"], peak_signal_noise_ratio(b, a, data_range=span), 9)
            self.assertAlmostEqual(
                found["ssim"], structural_similarity(a, b, data_range=span, channel_axis=2), 9
            )

    def test_a_record_holds_every_step_and_travels_alone(self):
        Image.fromarray(picture(3, (8, 8, 4))).save(self.folder / "in.png")
        chain = steps("lut curve=invert", "filter kernel=" + self.save("kernel.npy", np.eye(3) / 3))
        self.call("run", "in.png", *chain, "-o", "out.npy", "--record", "made.npz", "--device", "reference")
        record = self.load("made.npz")
        np.testing.assert_array_equal(record["input"], picture(3, (8, 8, 4)))
        np.testing.assert_array_equal(record["step2"], self.load("out.npy"))
        manifest = json.loads(record["manifest"].tobytes())
        self.assertEqual((manifest["version"], manifest["device"]["name"]), (2, "reference"))

        self.assertEqual(len(self.answer("compare", "in.png", *chain, "--against", "made.npz")["steps"]), 2)
        self.assertRefused(["compare", "in.npy", "--against", "made.npz"], "another input")
        self.assertRefused(
            ["compare", "in.png", *steps("lut"), "--against", "made.npz"], "differs from step 1"
        )
        self.assertRefused(["run", "in.png", "--record", "made.npz"], "--force")
        (self.folder / "kernel.npy").unlink()
        (self.folder / "made.npz").rename(self.folder / "moved.npz")
        self.assertTrue(self.answer("compare", "moved.npz", "--against", "moved.npz")["match"])

    def test_a_record_is_an_input_like_any_other(self):
        self.call("run", "in.npy", "--record", "made.npz")
        self.assertEqual(self.answer("info", "made.npz", "--layout", "chw")["layout"], "chw")
        found = self.answer("explain", "made.npz", "--against", self.save("bgr.npy", picture()[..., ::-1]))
        self.assertEqual(found["candidates"][0]["max_abs"], 0)
        self.assertTrue(self.answer("compare", "@sample", "--against", "@sample")["match"])

    def test_no_output_replaces_the_record(self):
        self.assertRefused(
            ["run", "in.npy", "--record", "in.npz", "-o", "{name}.npz", "--force"], "same file"
        )
        self.assertEqual(self.files(), ["in.npy"])

    def test_anyones_manifest_makes_no_record(self):
        np.savez(self.folder / "theirs.npz", manifest="their words", x=picture())
        self.assertEqual(self.answer("info", "theirs.npz#x")["shape"], [12, 16, 3])

    def test_a_report_is_one_page_where_names_stay_text(self):
        name = self.save("<script>&amp;.npy", picture())
        self.break_device("spoil rearrange_shuffled")
        self.call("compare", name, *FIVE, "--against", "reference", "--report", "report.html", code=1)
        page = Page((self.folder / "report.html").read_text())
        self.assertNotIn("script", page.tags)
        self.assertIn(name, page.text)
        self.assertIn("After step 3", page.text)
        self.assertGreaterEqual(len(page.links), 6)
        self.assertTrue(all(link.startswith("data:image/png;base64,iVBOR") for link in page.links))

    def test_a_device_fault_has_its_own_code_and_the_drivers_name(self):
        for fault, name in (
            ("launch elementwise", "CL_OUT_OF_RESOURCES"),
            ("lose", "CL_DEVICE_NOT_AVAILABLE"),
            ("build elementwise", "CL_BUILD_PROGRAM_FAILURE"),
            ("allocate", "CL_MEM_OBJECT_ALLOCATION_FAILURE"),
        ):
            self.break_device(fault)
            self.environment["XDG_CACHE_HOME"] = str(self.folder / fault)
            self.assertRefused(["run", "in.npy", *steps("lut"), "-o", "out.npy"], name, code=3)
            self.assertRefused(["compare", "in.npy", *steps("lut"), "--against", "reference"], name, code=3)


if __name__ == "__main__":
    unittest.main()

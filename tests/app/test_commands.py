"""The commands' keys, exit codes and messages."""

import json
import unittest

import numpy as np
from PIL import Image

from program import ProgramTest, picture, steps


class Commands(ProgramTest):
    def test_devices_lists_opencl_and_the_reference(self):
        devices = self.answer("devices")
        self.assertEqual([device["index"] for device in devices], list(range(len(devices))))
        self.assertIn(devices[0]["type"], ("cpu", "gpu"))
        self.assertIn("reference", [device["type"] for device in devices])

    def test_without_a_driver_the_reference_runs_and_advice_is_given(self):
        (self.folder / "none").mkdir()
        self.environment["OCL_ICD_VENDORS"] = str(self.folder / "none")
        self.assertIn("pocl-opencl-icd", self.call("devices").stderr)
        words = ["run", self.save("in.npy", picture()), *steps("lut curve=invert"), "-o", "out.npy"]
        self.assertRefused([*words, "--device", "cpu"], "no device 'cpu'", "pocl-opencl-icd")
        self.assertEqual(self.answer(*words)["device"], "reference")
        np.testing.assert_array_equal(self.load("out.npy"), 255 - picture())

    def test_ops_gives_parameters_and_presets(self):
        self.assertIn("space_to_batch", [operation["name"] for operation in self.answer("ops")])
        self.assertEqual(
            self.answer("ops", "normalize")["presets"]["imagenet"]["mean"], [0.485, 0.456, 0.406]
        )
        self.assertRefused(["ops", "normalise"], "did you mean 'normalize'")

    def test_info_counts_what_is_not_finite(self):
        found = self.answer("info", self.save("in.npy", np.float32([[0, 1], [np.nan, np.inf]])))
        expected = {"shape": [2, 2], "dtype": "f32", "layout": "hw", "min": 0, "max": 1, "nan": 1, "inf": 1}
        self.assertEqual({key: found[key] for key in expected}, expected)

    def test_run_agrees_with_numpy(self):
        Image.fromarray(picture()).save(self.folder / "in.png")
        self.call(
            "run",
            "in.png",
            "-o",
            "out.npy",
            *steps("lut curve=invert", "normalize scale=0.25 mean=1,2,3", "space_to_batch block=2,2")
        )
        values = ((255 - picture()) / 4 - [1, 2, 3]).astype(np.float16)
        expected = [values[y::2, x::2] for y in (0, 1) for x in (0, 1)]
        np.testing.assert_array_equal(self.load("out.npy"), expected)

    def test_bench_times_each_device_and_step(self):
        devices = self.answer(
            "bench",
            self.save("in.npy", picture()),
            *steps("lut", "normalize"),
            "--repeat",
            "2",
            "--device",
            "cpu",
            "--device",
            "reference"
        )["devices"]
        self.assertEqual(len(devices), 2)
        for device in devices:
            self.assertLessEqual(
                {"name", "copy_gb_s", "compile_ms", "upload_ms", "download_ms", "kernel_ms"}, set(device)
            )
            self.assertGreater(device["wall_ms"], 0)
            self.assertEqual([step["op"] for step in device["steps"]], ["lut", "normalize"])
            self.assertLessEqual({"kernel_ms", "gb_s"}, set(device["steps"][0]))

    def test_set_changes_one_value_of_a_step(self):
        run = ["run", self.save("in.npy", picture()), "-o", "out.npy", "--force",
               *steps("lut curve=invert", "normalize to=f32 mean=1 std=4")]
        self.call(*run, "--set", "2.mean=1,2,3", "--set", "1.enabled=false", "--set", "2.scale=1")
        np.testing.assert_array_equal(self.load("out.npy"), (picture() - np.float32([1, 2, 3])) / 4)
        self.assertRefused([*run, "--set", "3.mean=1"], "no step 3")
        self.assertRefused([*run, "--set", "mean=1.5"], "STEP.KEY=VALUE")
        self.assertRefused([*run, "--set", "2.maen=1"], "step 2 (normalize)", "did you mean 'mean'")

    def test_set_cannot_switch_on_a_stored_kernel_unasked(self):
        stored = {"version": 1, "steps": [{"op": "custom_kernel", "file": "k.cl", "enabled": False}]}
        (self.folder / "chain.json").write_text(json.dumps(stored))
        self.assertRefused(["run", "@sample", "--pipeline", "chain.json", "--set", "1.enabled=true",
                            "-o", "out.npy"], "--allow-kernels")

    def test_faults_of_the_user_name_their_cause(self):
        run = ["run", self.save("in.npy", picture()), "-o", "out.npy"]
        self.assertRefused([*run, *steps("lut gama=2")], "did you mean 'gamma'")
        self.assertRefused([*run, *steps("lut", "normalize mean=1,2")], "step 2 (normalize)", "3 channels")
        self.assertRefused([*run, "--device", "abacus"], "no device 'abacus'")
        self.assertRefused(["run", "in.npy", "-o", "in.npy", "--force"], "also an input")
        self.assertRefused(["run", "in.npy", *steps("normalize"), "-o", "out.png"], "--as-shown")
        self.assertRefused([], "no display")
        self.assertIn("error", self.answer("run", "--bogus", code=2))
        self.assertEqual(self.files(), ["in.npy"])

    def test_bad_files_are_named(self):
        Image.fromarray(picture(shape=(64, 64, 3))).save(self.folder / "whole.png")
        whole = (self.folder / "whole.png").read_bytes()
        (self.folder / "cut.png").write_bytes(whole[: len(whole) // 2])
        (self.folder / "mislabelled.npy").write_bytes(b"\x89HDF\r\n\x1a\n")
        with open(self.folder / "huge.npy", "wb") as file:
            np.lib.format.write_array_header_1_0(
                file, {"descr": "<f4", "fortran_order": False, "shape": (1 << 20, 1 << 20)}
            )
        for name, cause in (
            ("cut.png", ""),
            ("mislabelled.npy", "HDF5"),
            ("huge.npy", "limit"),
            ("no.npy", ""),
        ):
            self.assertRefused(["info", name], name, cause)
            self.assertRefused(["run", name, "-o", "out.npy"], name, cause)
        self.assertNotIn("out.npy", self.files())

    def test_an_existing_file_needs_force(self):
        words = ["run", self.save("in.npy", picture(1)), "-o", self.save("out.npy", picture(2))]
        self.assertRefused(words, "--force")
        np.testing.assert_array_equal(self.load("out.npy"), picture(2))
        self.call(*words, "--force")
        np.testing.assert_array_equal(self.load("out.npy"), picture(1))

    def test_any_path_opens_and_exports(self):
        (self.folder / "Öl 画像").mkdir()
        Image.fromarray(picture()).save(self.folder / "Öl 画像/ä.PNG")
        self.save("Öl 画像/ü.npy", np.arange(256)[::-1])
        pipeline = {"version": 1, "steps": [{"op": "lut", "table": "ü.npy"}]}
        (self.folder / "Öl 画像/ö.json").write_text(json.dumps(pipeline))
        self.environment["LC_ALL"] = "C"
        self.call("run", "Öl 画像/ä.PNG", "--pipeline", "Öl 画像/ö.json", "-o", "Öl 画像/ß.PNG")
        np.testing.assert_array_equal(Image.open(self.folder / "Öl 画像/ß.PNG"), 255 - picture())

    def test_numbers_are_the_same_in_german(self):
        self.call("-i", "de_DE", "-f", "UTF-8", str(self.folder / "de_DE.UTF-8"), program="localedef")
        self.environment.update(LOCPATH=str(self.folder), LC_ALL="de_DE.UTF-8")
        self.assertEqual(self.call("decimal_point", program="locale").stdout, ",\n")
        self.call(
            "run", self.save("in.npy", np.uint8([[100]])), *steps("normalize scale=0.5"), "-o", "out.npy"
        )
        self.assertEqual(self.load("out.npy").item(), 50)


if __name__ == "__main__":
    unittest.main()

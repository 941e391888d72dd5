"""Comparing whole folders, their statistics, and the configs of other libraries' processors."""

import json
import unittest

import numpy as np
from PIL import Image

from program import ProgramTest, picture, steps

INVERT = steps("lut curve=invert")


class Folders(ProgramTest):
    def setUp(self):
        super().setUp()
        for seed, (name, error) in enumerate((("a", 0), ("b", 3), ("c", 9), ("d", 0))):
            values = picture(seed) // 2
            self.save(f"in/{name}.npy", values)
            self.save(f"dumps/{name}.npy", 255 - values - np.uint8(error))

    def verdicts(self, *words, code):
        found = self.answer("compare", "in", *INVERT, "--against", "dumps/{name}.npy", *words, code=code)
        self.assertEqual(found["match"], code == 0)
        return [(file["input"], file["match"], file["max_abs"]) for file in found["files"]]

    def test_the_worst_files_come_first(self):
        self.assertEqual(
            self.verdicts(code=1),
            [("in/c.npy", False, 9), ("in/b.npy", False, 3), ("in/a.npy", True, 0), ("in/d.npy", True, 0)],
        )
        self.assertEqual(
            self.verdicts("--shard", "1/3", code=0), [("in/a.npy", True, 0), ("in/d.npy", True, 0)]
        )
        self.assertEqual(len(self.verdicts("--atol", "9", code=0)), 4)

    def test_a_missing_or_bad_dump_fails_alone(self):
        (self.folder / "dumps/a.npy").unlink()
        (self.folder / "dumps/b.npy").write_text("cut")
        self.assertEqual(
            self.verdicts(code=2),
            [
                ("in/c.npy", False, 9),
                ("in/a.npy", False, None),
                ("in/b.npy", False, None),
                ("in/d.npy", True, 0),
            ],
        )
        self.assertRefused(
            ["compare", "in", *INVERT, "--against", "dumps/{name}.npy"], "dumps/a.npy is missing", "[4/4]"
        )

    def test_each_input_needs_a_dump_of_its_own(self):
        self.assertRefused(["compare", "in", "--against", "dumps/a.npy"], "{name}")
        Image.fromarray(picture()).save(self.folder / "in/a.png")
        self.assertRefused(["compare", "in", "--against", "dumps/{name}.npy"], "would both be compared")


class Statistics(ProgramTest):
    def test_every_pixel_counts_alike(self):
        pictures = [picture(seed, (9 + 20 * seed, 16, 3)) // (seed + 1) for seed in range(4)]
        for seed, values in enumerate(pictures):
            self.save(f"in/{seed}.npy", values)
        pixels = np.float64(np.concatenate(pictures)).reshape(-1, 3)
        for chain, values in (([], pixels), (INVERT, 255 - pixels)):
            found = self.answer("stats", "in", *chain)
            self.assertEqual((found["count"], found["files"]), (len(pixels), 4))
            for key in ("mean", "std", "min", "max"):
                np.testing.assert_allclose(found[key], getattr(values, key)(0), rtol=1e-13)

    def test_a_large_mean_costs_no_precision(self):
        values = 1e9 + np.random.default_rng(1).normal(0, 1e-2, (2, 40, 50))
        found = self.answer("stats", self.save("a.npy", values[0]), self.save("b.npy", values[1]))
        np.testing.assert_allclose(found["std"], [values.std()], rtol=1e-5)

    def test_a_file_of_another_kind_is_named_and_left_out(self):
        self.save("in/a.npy", picture())
        self.save("in/b.npy", picture()[..., 0])
        self.save("in/c.npy", np.uint16(picture()))
        found = self.answer("stats", "in", code=2)
        self.assertEqual((found["files"], len(found["errors"])), (1, 2))
        self.assertRefused(["stats", "in"], "b.npy: it has 1 channels", "c.npy: it is u16")


class ProcessorConfigs(ProgramTest):
    """The sizes and crops here are those that `transformers` and `timm` give for a picture of 75×101."""

    def tensor(self, config, mode="RGB"):
        (self.folder / "config.json").write_text(json.dumps(config))
        self.image = Image.fromarray(picture(1, (75, 101, 3))).convert(mode)
        self.image.save(self.folder / "in.png")
        self.call("run", "in.png", "--pipeline", "config.json", "-o", "out.npy", "--force")
        return self.load("out.npy")

    def test_each_family_resizes_and_crops_as_its_processor_does(self):
        def named(family, **keys):
            return {
                "image_processor_type": family + "ImageProcessor",
                "image_mean": 0.4,
                "image_std": [0.2] * 3,
                **keys,
            }

        timm = {"input_size": [3, 32, 32], "crop_pct": 0.9, "mean": [0.4] * 3, "std": [0.2] * 3, "tag": "a1"}
        for config, size, method, box in (
            (named("ViT", size=32), (32, 32), Image.BILINEAR, (0, 0, 32, 32)),
            (named("Siglip", size={"height": 20, "width": 30}), (20, 30), Image.BICUBIC, (0, 0, 20, 30)),
            (named("CLIP", size=32, crop_size=32), (32, 43), Image.BICUBIC, (0, 5, 32, 32)),
            (named("Bit", size={"shortest_edge": 35}, crop_size=32), (35, 47), Image.BICUBIC, (1, 7, 32, 32)),
            (named("ConvNext", size=32, crop_pct=0.9, resample=3), (35, 47), Image.BICUBIC, (1, 7, 32, 32)),
            (named("ConvNext", size=384), (384, 384), Image.BILINEAR, (0, 0, 384, 384)),
            (
                named("Detr", size=40, max_size=60, format="coco_detection"),
                (40, 53),
                Image.BILINEAR,
                (0, 0, 40, 53),
            ),
            (
                named("Detr", size={"shortest_edge": 40, "longest_edge": 50}),
                (37, 50),
                Image.BILINEAR,
                (0, 0, 37, 50),
            ),
            ({"pretrained_cfg": timm}, (35, 47), Image.BICUBIC, (2, 8, 32, 32)),
            ({"pretrained_cfg": {**timm, "crop_mode": "squash"}}, (35, 35), Image.BICUBIC, (2, 2, 32, 32)),
        ):
            for mode in ("RGB", "L", "RGBA") if size == (32, 43) else ("RGB",):
                with self.subTest(config=config, mode=mode):
                    found = self.tensor(config, mode)
                    top, left, height, width = box
                    levels = np.asarray(self.image.convert("RGB").resize(size[::-1], method))[top:, left:]
                    expected = (levels[:height, :width].transpose(2, 0, 1)[None] / 255 - 0.4) / 0.2
                    self.assertEqual((found.shape, found.dtype), (expected.shape, np.float32))
                    np.testing.assert_allclose(found, expected, atol=1e-5)

    def test_what_is_not_understood_is_named(self):
        vit = {"image_processor_type": "ViTImageProcessor"}
        self.assertEqual(
            self.tensor({**vit, "do_flip": False, "_commit": "x", "extra": None}).shape, (1, 3, 224, 224)
        )
        for config, name in (
            ({**vit, "do_flip_channel_order": True}, "do_flip_channel_order"),
            ({**vit, "size": {"max_height": 9, "max_width": 9}}, "size.max_height"),
            ({**vit, "resample": 6}, "resample"),
            ({**vit, "size": "large"}, "size"),
            ({"image_processor_type": "SamImageProcessor"}, "SamImageProcessor"),
            ({"pretrained_cfg": {"crop_mode": "border"}}, "crop_mode"),
            ({"model_type": "vit"}, "preprocessor_config.json"),
        ):
            (self.folder / "config.json").write_text(json.dumps(config))
            self.assertRefused(["run", "in.png", "--pipeline", "config.json", "-o", "other.npy"], name)


if __name__ == "__main__":
    unittest.main()

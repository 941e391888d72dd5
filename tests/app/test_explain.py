"""`explain` on dumps that Pillow and NumPy made, with causes planted in them."""

import json
import unittest

import numpy as np
from PIL import Image, ImageOps
from scipy import ndimage

import planted_causes as planted
from program import ProgramTest, picture, steps

STATISTICS = {
    "imagenet": ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
    "symmetric": (0.5, 0.5),
    "unit": (0, 1),
    "clip": ([0.48145466, 0.4578275, 0.40821073], [0.26862954, 0.26130258, 0.27577711]),
}
KERNEL = np.float32([[1, 2, 0], [0, 4, 0], [0, 0, 1]]) / 8
CHAIN = steps(
    "resize preset=pillow_bilinear size=43,43",
    "crop size=36",
    "filter kernel=kernel.npy",
    "normalize preset=imagenet to=f32",
    "transpose layout=nchw",
)
# Each cause, and a word that names it.
CAUSES = {
    "bicubic": "pillow_bicubic",
    "nearest": "nearest",
    "lanczos": "lanczos",
    "aliased": "resize",
    "floor": "floor",
    "bgr": "BGR",
    "unscaled": "leave out the 1/255",
    "twice": "255",
    "symmetric": "symmetric",
    "clip": "clip",
    "half": "f16",
    "replicate": "replicate",
    "flipped": "flip",
    "stored": "EXIF",
    "interleaved": "nhwc",
}
CASES = [[cause] for cause in CAUSES] + [
    ["bgr", "unscaled"],
    ["bicubic", "bgr"],
    ["interleaved", "symmetric"],
    ["stored", "floor"],
    ["nearest", "clip"],
]


def scene(seed):
    smooth = np.asarray(Image.fromarray(picture(seed, (6, 8, 3))).resize((120, 90), Image.BICUBIC))
    return Image.fromarray(smooth // 4 * 3 + picture(seed + 1, smooth.shape) // 4)


def dump(image, causes):
    image = image if "stored" in causes else ImageOps.exif_transpose(image)
    method = next(
        (getattr(Image, name.upper()) for name in ("bicubic", "nearest", "lanczos") if name in causes),
        Image.BILINEAR,
    )
    values = np.asarray(image.resize((43, 43), method))
    if "aliased" in causes:
        values = np.rint(
            ndimage.zoom(
                np.float64(image),
                (43 / image.height, 43 / image.width, 1),
                order=1,
                mode="nearest",
                grid_mode=True,
            )
        )
    start = 3 if "floor" in causes else 4
    values = np.float64(values[start : start + 36, start : start + 36])
    kernel = KERNEL[::-1, ::-1] if "flipped" in causes else KERNEL
    values = np.rint(
        ndimage.correlate(values, kernel[..., None], mode="nearest" if "replicate" in causes else "mirror")
    )
    values = values[..., ::-1] if "bgr" in causes else values
    scale = 1 if "unscaled" in causes else 255**-2 if "twice" in causes else 1 / 255
    mean, deviation = map(
        np.float64, STATISTICS[next((name for name in causes if name in STATISTICS), "imagenet")]
    )
    kind = np.float16 if "half" in causes else np.float64
    values = np.float32(kind(values) * kind(scale / deviation) + kind(-mean / deviation))
    return values.reshape(1, 3, 36, 36) if "interleaved" in causes else values.transpose(2, 0, 1)[None]


class Explain(ProgramTest):
    def setUp(self):
        super().setUp()
        self.save("kernel.npy", KERNEL)
        exif = Image.Exif()
        exif[0x0112] = 6
        scene(1).save(self.folder / "in.jpg", exif=exif, quality=98, subsampling=0)
        self.image = Image.open(self.folder / "in.jpg")
        self.addCleanup(self.image.close)

    def candidates(self, values):
        return self.answer("explain", "in.jpg", *CHAIN, "--against", self.save("dump.npy", values))[
            "candidates"
        ]

    def test_the_true_cause_comes_first(self):
        missed = []
        for causes in CASES:
            found = self.candidates(dump(self.image, causes))
            texts = [change["text"] for change in found[0]["changes"]] if found else []
            if len(texts) != len(causes) or not all(CAUSES[cause] in " ".join(texts) for cause in causes):
                missed.append((causes, texts))
        print(f"{len(CASES) - len(missed)} of {len(CASES)}; missed: {missed}")
        self.assertGreaterEqual(len(CASES) - len(missed), 18, missed)

    def test_a_candidates_pipeline_reproduces_the_dump(self):
        best = self.candidates(dump(self.image, ["bgr", "stored"]))[0]
        self.assertEqual(sorted(change["kind"] for change in best["changes"]), ["input", "insert"])
        (self.folder / "best.json").write_text(json.dumps(best["pipeline"]))
        self.call("compare", "in.jpg", "--pipeline", "best.json", "--against", "dump.npy")

    def test_nothing_is_blamed_for_a_match_or_an_unrelated_picture(self):
        self.assertEqual(self.candidates(dump(self.image, [])), [])
        self.assertEqual(self.candidates(dump(scene(7), [])), [])
        self.assertIn("Nothing fits", self.call("explain", "in.jpg", *CHAIN, "--against", "dump.npy").stdout)


class Measuring(ProgramTest):
    """Causes with random constants, which no list of usual values holds."""

    def setUp(self):
        super().setUp()
        layers = [
            np.asarray(Image.fromarray(picture(side, (side, side, 3))).resize((400, 300), Image.BICUBIC))
            for side in (5, 17, 60, 200)
        ]
        self.source = np.uint8(np.clip(np.average(layers, 0, [4, 3, 2, 1]) * 2.2 - 150, 0, 255))
        Image.fromarray(self.source).save(self.folder / "in.png")

    def best(self, dump, chain=planted.CHAIN, *words):
        found = self.answer(
            "explain", "in.png", *steps(*chain), "--against", self.save("dump.npy", dump), *words
        )
        return found["candidates"][0] if found["candidates"] else found["given"]

    def recipe(self, *causes, seed=0):
        return planted.planted(np.random.default_rng(seed), causes)

    def result_of(self, candidate):
        (self.folder / "best.json").write_text(json.dumps(candidate["pipeline"]))
        self.call("run", "in.png", "--pipeline", "best.json", "-o", "out.npy", "--force")
        return self.load("out.npy")

    def test_each_kind_of_cause_is_reproduced_alone_and_with_others(self):
        together = [
            [planted.region, planted.orientation, planted.video_range, planted.constants],
            [planted.framing, planted.channel_order, planted.clipping, planted.unwritten_rows],
            [planted.resize_filter, planted.curve, planted.wrong_sign],
            [planted.channel_mix, planted.quantisation],
            [planted.half_pixel, planted.video_range, planted.quantisation],
        ]
        for seed, causes in enumerate([[cause] for cause in planted.CAUSES[:-1]] + together):
            with self.subTest([cause.__name__ for cause in causes]):
                recipe = self.recipe(*causes, seed=seed)
                dump = recipe.tensor(self.source)
                result = self.result_of(self.best(dump, planted.CHAIN if seed % 3 else []))
                self.assertEqual(result.shape, dump.shape)
                self.assertLessEqual(np.abs(result - dump).max(), 1.5 * recipe.level())

    def test_a_shift_after_a_letterbox_blends_the_padding(self):
        recipe = self.recipe(planted.half_pixel)
        recipe.framing, recipe.fill = "centre", 114
        dump = recipe.tensor(self.source)
        np.testing.assert_allclose(self.result_of(self.best(dump, [])), dump, atol=1.5 * recipe.level())

    def test_padding_that_repeats_the_edge(self):
        resized = planted.resized(self.source, (150, 224), "BILINEAR")
        dump = np.pad(resized, ((37, 37), (0, 0), (0, 0)), "edge")
        np.testing.assert_array_equal(self.result_of(self.best(dump, [])), dump)

    def test_a_region_that_is_resized_and_cropped_again_before_a_wrong_sign(self):
        recipe = self.recipe(planted.wrong_sign)
        recipe.before.append(lambda values: values[10:224, 25:352])
        dump = recipe.tensor(self.source)
        np.testing.assert_allclose(self.result_of(self.best(dump)), dump, atol=1.5 * recipe.level())

    def test_famous_constants_are_named(self):
        dump = (self.source[..., ::-1] - np.float32([103.939, 116.779, 123.68]))[20:244, 50:274]
        best = self.best(dump, [])
        self.assertTrue(best["match"])
        texts = " ".join(change["text"] for change in best["changes"])
        self.assertIn("mean 103.94, 116.78, 123.68 in BGR order, as in Caffe", texts)
        self.assertEqual(
            [step["op"] for step in best["pipeline"]["steps"]], ["crop", "channels", "normalize"]
        )

    def test_faults_of_memory_say_how_to_read_the_file(self):
        right = self.recipe().tensor(self.source)
        pixels = right[0].transpose(1, 2, 0)
        padded = np.pad(pixels.reshape(224, -1), [(0, 0), (0, 32)]).ravel()
        for words, dump in (
            ("interleaved values were taken for planar", pixels.reshape(right.shape)),
            ("planar values were taken for interleaved", right.reshape(pixels.shape)),
            ("row stride is 704 values", padded),
            ("row stride is 704 values", padded[: right.size].reshape(pixels.shape)),
            ("byte order", right.byteswap()),
            ("RGBA", np.pad(pixels, [(0, 0), (0, 0), (0, 1)]).ravel()[: right.size].reshape(pixels.shape)),
        ):
            with self.subTest(words):
                best = self.best(dump)
                self.assertEqual(
                    ([change["kind"] for change in best["changes"]], best["match"]), (["against"], True)
                )
                self.assertIn(words, best["changes"][0]["text"])
        best = self.best(self.source.reshape(400, 300, 3), [])
        self.assertTrue(best["match"])
        self.assertIn("the width and the height were swapped", best["changes"][0]["text"])

    def test_a_fault_of_memory_before_the_normalising_becomes_steps(self):
        scrambled = self.source.reshape(3, 300, 400)
        mean, deviation = (np.float32(each)[:, None, None] for each in planted.IMAGENET)
        dump = (np.float32(scrambled) / 255 - mean) / deviation
        np.testing.assert_allclose(self.result_of(self.best(dump, [])), dump, atol=1e-5)

    def test_what_remains_is_described_and_drawn(self):
        right = self.recipe().tensor(self.source)
        noise = np.float32(np.random.default_rng(1).normal(0, 0.2, right.shape))
        border = np.pad(np.zeros((220, 220), "f4"), 2, constant_values=1)
        for words, where in (
            ("only at the borders, within 2 pixels", border),
            ("only in channel 1", np.float32([0, 1, 0])[:, None, None]),
            ("only in the last 3 columns", np.arange(224) >= 221),
        ):
            with self.subTest(words):
                best = self.best(
                    (right + noise * where)[..., ::-1, :], planted.CHAIN, "--remainder", "r.png", "--force"
                )
                self.assertFalse(best["match"])
                self.assertIn(words, best["remainder"])
        with Image.open(self.folder / "r.png") as drawn:
            self.assertEqual((np.asarray(drawn)[:, :221].max(), np.asarray(drawn).max()), (0, 255))


if __name__ == "__main__":
    unittest.main()

"""`explain` on dumps that Pillow and NumPy made, with causes planted in them."""

import json
import unittest

import numpy as np
from PIL import Image, ImageOps
from scipy import ndimage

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


if __name__ == "__main__":
    unittest.main()

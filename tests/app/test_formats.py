"""What the command line says and takes about file formats."""
import json
import unittest

import numpy as np
from PIL import Image

from program import ProgramTest, picture

REFERENCE = ("--device", "reference")


class Formats(ProgramTest):
    def test_palette_indices_load_by_flag_and_by_pipeline_file(self):
        labels = picture(shape=(6, 8)) % 21
        image = Image.fromarray(labels, "P")
        image.putpalette(picture(shape=(21, 3)).tobytes())
        image.save(self.folder / "labels.png")
        self.assertIn("--palette-indices", self.call("run", "labels.png", *REFERENCE, "-o", "c.npy").stderr)
        np.testing.assert_array_equal(self.load("c.npy"), image.convert("RGB"))

        chain = {"version": 1, "input": {"palette_indices": True}, "steps": []}
        (self.folder / "chain.json").write_text(json.dumps(chain))
        for words in (["--palette-indices"], ["--pipeline", "chain.json"]):
            self.call("run", "labels.png", *words, *REFERENCE, "-o", "i.npy", "--force")
            np.testing.assert_array_equal(self.load("i.npy")[..., 0], labels)
        self.call("compare", "labels.png", "--against", "labels.png", "--palette-indices")

    def test_a_batch_lists_the_files_that_it_passes_over(self):
        self.save("in/a.npy", picture())
        for name in ("model.pt", "notes.txt", ".hidden"):
            (self.folder / "in" / name).write_text("text")
        done = self.call("run", "in", *REFERENCE, "-o", "out/{name}.npy", "--json")
        self.assertEqual(json.loads(done.stdout)["passed_over"], ["in/model.pt", "in/notes.txt"])
        self.assertIn("passed over in/model.pt", done.stderr)
        self.assertRefused(["info", "in/model.pt"], "PyTorch", "numpy.save")

    def test_webp_is_lossless_unless_a_quality_is_given(self):
        self.save("a.npy", picture())
        self.call("run", "a.npy", *REFERENCE, "-o", "exact.webp")
        np.testing.assert_array_equal(Image.open(self.folder / "exact.webp"), picture())
        self.call("run", "a.npy", *REFERENCE, "-o", "lossy.webp", "--quality", "100")
        self.assertFalse(np.array_equal(Image.open(self.folder / "lossy.webp"), picture()))

    def test_a_video_range_table_of_identity_maps_full_range_to_video_range(self):
        corners = "".join(f"{i & 1} {i >> 1 & 1} {i >> 2}\n" for i in range(8))
        values = picture().astype("f4") / 255
        self.save("a.npy", values)
        for flags, expected in {"": (64 + 876 * values) / 1023, "LUT_OUT_VIDEO_RANGE\n": values}.items():
            (self.folder / "t.cube").write_text(f"LUT_3D_SIZE 2\nLUT_IN_VIDEO_RANGE\n{flags}{corners}")
            self.call("run", "a.npy", "--step", "lut3d file=t.cube", "-o", "b.npy", "--force")
            np.testing.assert_allclose(self.load("b.npy"), expected, atol=1e-6)


if __name__ == "__main__":
    unittest.main()

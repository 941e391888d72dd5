"""The manual's commands run, and its generated page is current, and the folders are layered as it says."""

import collections
import graphlib
import json
import re
import struct
import sys
import unittest

import numpy as np
import tifffile
from PIL import Image

from program import DOCS, PROGRAM, ROOT, ProgramTest, blocks, picture


class Docs(ProgramTest):
    def setUp(self):
        super().setUp()
        self.photo = picture(shape=(48, 64, 3))
        Image.fromarray(self.photo).save(self.folder / "photo.png")
        self.environment.update(SLURM_ARRAY_TASK_ID="1", PARALLEL="--will-cite")
        self.environment.update(PARALLEL_HOME=str(self.folder))

    def run_commands_of(self, page):
        return self.run_shell("".join(blocks(page, "sh")))

    def test_commands(self):
        (self.folder / "chain.json").write_text(blocks("commands.md", "json")[0])
        (self.folder / "photos").mkdir()
        for name in "abcd":
            Image.fromarray(self.photo).save(self.folder / f"photos/{name}.png")
        self.assertIn("4 matching", self.run_commands_of("commands.md"))
        self.assertEqual(self.files("out"), self.files("photos"))

    def test_explain(self):
        self.save("dump.npy", np.float32(self.photo / 127.5 - 1))
        self.assertIn("symmetric", self.run_commands_of("explain.md"))
        self.call("compare", "photo.png", "--pipeline", "found.json", "--against", "dump.npy")

    def test_examples(self):
        picture(shape=(540, 640)).tofile(self.folder / "frame.nv12")
        weights = np.random.default_rng(0).standard_normal((8, 3, 7, 7), np.float32)
        entry = {"dtype": "F32", "shape": weights.shape, "data_offsets": [0, weights.nbytes]}
        header = json.dumps({"conv1.weight": entry}).encode()
        model = struct.pack("<Q", len(header)) + header + weights.tobytes()
        (self.folder / "model.safetensors").write_bytes(model)
        (self.folder / "scans").mkdir()
        scan = self.photo * np.uint16(257)
        tifffile.imwrite(self.folder / "scans/a.tif", scan)
        (self.folder / "look.cube").write_text("LUT_1D_SIZE 2\n1 1 1\n0 0 0\n")

        self.run_commands_of("examples.md")
        self.assertEqual(self.load("imagenet.npy").shape, (1, 3, 224, 224))
        self.assertEqual(self.load("letterbox.npy")[0, 0, 0, 0], np.float16(114 / 255))
        np.testing.assert_array_equal(tifffile.imread(self.folder / "graded/a.tif"), 65535 - scan)

    def test_kernels(self):
        for name, text in zip(("blur.cl", "gain.cl"), blocks("kernels.md", "c")):
            (self.folder / name).write_text(text)
        self.assertIn("the winner", self.run_commands_of("kernels.md"))
        np.testing.assert_array_equal(self.load("gained.npy"), np.float32(self.photo) * 3)

    def test_branches(self):
        dark, flat = np.float32(self.photo // 8), np.float32(300)
        self.save("dark.npy", dark)
        self.save("flat.npy", flat)
        for folder, values in (("photos", self.photo), ("masks", self.photo[..., 0] > 127)):
            (self.folder / folder).mkdir()
            Image.fromarray(values).save(self.folder / folder / "a.png")
        self.run_commands_of("branches.md")
        np.testing.assert_array_equal(
            self.load("corrected.npz")["even"], (self.photo - dark) / (flat - dark) * 200
        )
        masked = np.asarray(Image.open(self.folder / "masked/a.png"))
        np.testing.assert_array_equal(masked, self.photo * (self.photo[..., :1] > 127))

    def test_models(self):
        self.assertIn("Conv", self.run_commands_of("models.md"))
        self.assertGreater(len(self.load("layers.npz")), 5)

    def test_tour(self):
        (self.folder / "photo.png").unlink()
        self.assertIn("identical", self.run_commands_of("tour.md"))
        self.assertEqual(self.load("input.npy").dtype, np.float16)

    def test_the_parameters_page_is_current(self):
        generated = self.call(ROOT / "scripts/parameters_page.py", PROGRAM, program=sys.executable).stdout
        self.assertEqual((DOCS / "parameters.md").read_text(), generated)


class Folders(unittest.TestCase):
    def test_none_include_each_other(self):
        used = collections.defaultdict(set)
        for top in ("core", "ui", "app"):
            for file in [*(ROOT / top).rglob("*.h"), *(ROOT / top).rglob("*.cpp")]:
                folder = str(file.parent.relative_to(ROOT))
                used[folder] |= set(re.findall(r'#include "(.+)/', file.read_text("utf-8"))) - {folder}
        # A cycle raises an error that lists its folders.
        order = list(graphlib.TopologicalSorter(used).static_order())
        self.assertLess(order.index("core/ops"), order.index("core/engine"))


if __name__ == "__main__":
    unittest.main()

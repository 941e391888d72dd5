"""A chain as an OpenCL program, which is built and run."""

import json
import os
import unittest

from PIL import Image

from program import EXAMPLES, ProgramTest, blocks, example_input, picture, steps

DEVICE = os.environ.get("TL_TEST_DEVICE", "cpu")


class Export(ProgramTest):
    def check(self, values, *chain):
        chain = [self.save("in.npy", values), *chain, "--device", DEVICE, "--allow-kernels", "--force"]
        self.call("export", *chain, "--as", "opencl", "-o", "the folder")
        self.call("run", *chain, "-o", "right.npy")
        self.assertEqual(self.call("-BC", "the folder", program="make").stderr, "")
        values.tofile(self.folder / "in.raw")
        self.call("in.raw", "out.raw", program="the folder/pipeline")
        self.assertEqual((self.folder / "out.raw").read_bytes(), self.load("right.npy").tobytes())

    def test_every_example_gives_the_bytes_of_run(self):
        for example in sorted(EXAMPLES.glob("*.json")):
            with self.subTest(example.stem):
                self.check(example_input(example), "--pipeline", example)

    def test_work_on_the_host_loads_and_views(self):
        self.save("dark.npy", picture(1))
        self.check(
            picture(),
            *steps("load file=dark.npy name=dark", "formula from=input,dark expression=a-b", "stretch"),
            *steps("equalize", "auto_threshold method=triangle", "reshape shape=-1"),
        )

    def test_a_kernel_on_images(self):
        (self.folder / "k.cl").write_text(
            """kernel void k(read_only image2d_t src, write_only image2d_t dst, sampler_t how, float by) {
                const int2 at = (int2)(get_global_id(0), get_global_id(1));
                write_imagef(dst, at, read_imagef(src, how, convert_float2(at) + by));
            }"""
        )
        arguments = {"src": "a", "dst": "out", "how": "linear clamp_to_edge", "by": 1.25}
        self.check(picture(), *steps(f"custom_kernel file=k.cl arguments={json.dumps(arguments)}"))

    def test_another_input_gives_its_own_result_and_a_wrong_one_an_error(self):
        self.check(picture(), *steps("channels"))
        picture(5).tofile(self.folder / "other.raw")
        self.call("other.raw", "out.raw", program="the folder/pipeline")
        self.assertEqual((self.folder / "out.raw").read_bytes(), picture(5)[..., ::-1].tobytes())
        failure = self.call("in.npy", "out.raw", program="the folder/pipeline", code=1).stderr
        self.assertIn("in.npy: it must have exactly 576 bytes", failure)
        self.environment["PIPELINE_DEVICE"] = "abacus"
        self.assertIn("abacus", self.call("in.raw", "out.raw", program="the folder/pipeline", code=1).stderr)

    def test_refusals(self):
        export = ["export", self.save("in/a.npy", picture()), "--as", "opencl", "-o"]
        self.assertRefused([*export, "out", "--device", "reference"], "choose an OpenCL device")
        self.assertRefused([*export, "in"], "the folder has files")
        self.assertRefused([*export, "in/a.npy", "--force"], "it is a file")
        self.assertEqual(self.files(), ["in"])

    def test_the_manual(self):
        Image.fromarray(picture(shape=(300, 400, 3))).save(self.folder / "photo.png")
        self.run_shell("".join(blocks("export.md", "sh")))
        self.assertEqual((self.folder / "out.raw").stat().st_size, 3 * 224 * 224 * 4)


if __name__ == "__main__":
    unittest.main()

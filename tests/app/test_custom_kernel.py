"""The user's own kernel. These crash and hang on purpose, so they run on the CPU device only."""

import json
import os
import shutil
import unittest

import numpy as np

from program import PROGRAM, ROOT, ProgramTest, picture, steps

HALVE = """// @param gain 2 0 4
// @type f32
// @shape n c h/2 w
__kernel void process(TENSORS, float gain) {
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= target.size.w || y >= target.size.h) return;
    for (int c = 0; c < target.size.c; ++c) OUT_AT(0, c, y, x) = gain * IN_AT(0, c, 2 * y, x);
}
"""


class CustomKernel(ProgramTest):
    def words(self, text, settings=""):
        (self.folder / "k.cl").write_text(text)
        return [
            "run",
            self.save("in.npy", picture()),
            *steps(f"custom_kernel file=k.cl {settings}"),
            "-o",
            "out.npy",
            "--device",
            "cpu",
        ]

    def test_its_declarations_set_parameters_type_and_shape(self):
        report = self.answer(*self.words(HALVE, "gain=3"), "--layout", "hwc")
        self.assertEqual(report["files"][0]["notes"], [])
        np.testing.assert_array_equal(self.load("out.npy"), np.float32(picture()[::2]) * 3)

    def test_output_that_it_never_wrote_is_reported(self):
        run = self.words(HALVE.replace("c = 0", "c = 1"))
        compare = ["compare", *run[1:4], "--against", "out.npy"]
        for words in (run, compare, [*run[:4], "--record", "made.npz"]):
            self.assertIn("never wrote 96 of the 288", self.call(*words).stderr)

    def test_a_build_error_names_its_line(self):
        self.assertRefused(self.words(HALVE.replace("gain *", "gian *")), "line 7:", "gian", code=3)
        self.assertRefused(self.words(HALVE.replace("@type f32", "@type f64")), "line 2:", "f64")
        self.assertRefused(self.words(HALVE.replace("process", "main2")), "no kernel named process", code=3)

    def test_a_write_through_a_null_pointer_is_survived(self):
        self.assertRefused(
            self.words(
                "__kernel void process(TENSORS) { " "*(volatile __global int*)(size_t)source.origin.n = 1; }"
            ),
            "crashed",
            code=3,
        )

    def test_an_endless_loop_is_stopped(self):
        self.assertRefused(
            self.words(
                "__kernel void process(TENSORS) { for (;;) ++*(volatile __global OUT*)out; }", "timeout=0.2"
            ),
            "did not end",
            code=3,
        )

    def test_a_pipeline_file_needs_consent(self):
        self.words(HALVE)
        (self.folder / "p.json").write_text(
            json.dumps({"version": 1, "steps": [{"op": "custom_kernel", "file": "k.cl"}]})
        )
        run = ["run", "in.npy", "--pipeline", "p.json", "--device", "cpu"]
        self.assertRefused([*run, "-o", "out.npy"], "--allow-kernels")
        self.call(*run, "--record", "record.npz", "--allow-kernels")
        compare = ["compare", "record.npz", "--against", "record.npz", "--device", "cpu"]
        self.assertRefused(compare, "--allow-kernels")
        self.call(*compare, "--allow-kernels")


LUMA = {
    "file": "luma.cl",
    "include": ["lib"],
    "defines": {"SHIFT": 8},
    "arguments": {
        "src": "a", "src_step": "width * 3", "src_offset": 0, "dst": "out", "dst_step": "width * 2",
        "rows": "height", "cols": "width", "bias": -5,
    },
    "global": ["(width + 4) / 5 * 5", "height"],
    "shape": ["height", "width", 1],
    "to": "s16",
}  # fmt: skip
SUM = {
    "file": "sum.cl",
    "defines": {"GROUP": 16},
    "arguments": {
        "values": "a",
        "count": "height * width * channels",
        "partial": "GROUP * 4",
        "total": "out",
    },
    "global": ["height * width * channels"],
    "shape": [1],
    "to": "u32",
}


class KernelTest(ProgramTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "tests/app/kernels", self.folder / "k")
        self.save("in.npy", picture())

    def words(self, keys, before=(), command="run", device="cpu"):
        (self.folder / "k/p.json").write_text(
            json.dumps({"version": 2, "steps": [*before, {"op": "custom_kernel", **keys}]})
        )
        output = ["-o", "out.npy" if command == "run" else "tuned.json", "--force"]
        return [command, "in.npy", "--pipeline", "k/p.json", "--allow-kernels", "--device", device, *output]

    def result(self, keys, before=()):
        done = self.answer(
            *self.words(keys, before, device=os.environ.get("TL_TEST_DEVICE", "cpu")), "--layout", "hwc"
        )
        self.assertEqual(done["files"][0]["notes"], [])
        return self.load("out.npy")

    def own(self, text, **keys):
        (self.folder / "k/own.cl").write_text(text)
        return {"file": "own.cl", "arguments": {"src": "a", "dst": "out"}, "global": [576], **keys}


class KernelsAsTheyStand(KernelTest):
    """None of these crashes or hangs, so TL_TEST_DEVICE may name a GPU."""

    def test_pointers_steps_and_offsets(self):
        np.testing.assert_array_equal(self.result(LUMA), (picture() @ [[77], [150], [29]] >> 8) - 5)

    def test_macros_strides_and_two_inputs(self):
        arguments = {"shares": [0.25, "width / 8"]}
        for name, tensor in (("first", "a"), ("second", "b"), ("dst", "out")):
            arguments |= {f"{name}_ptr": tensor, f"{name}_stride_x": 4, f"{name}_offset": 0}
            arguments[f"{name}_stride_y"] = "4 * width * channels"
        keys = {"file": "blend.cl", "entry": "blend", "include": "lib", "defines": {"DATA_TYPE": "float"}}
        keys |= {
            "from": ["floats", "flipped"],
            "arguments": arguments,
            "global": ["width * channels", "height"],
        }
        before = [
            {"op": "depth_convert", "name": "floats"},
            {"op": "orient", "flip": "vertical", "name": "flipped"},
        ]
        np.testing.assert_array_equal(self.result(keys, before), 0.25 * picture() + 2.0 * picture()[::-1])

    def test_images_and_a_sampler(self):
        arguments = {
            "input": "a",
            "output": "out",
            "sampler": "CLK_FILTER_NEAREST | clamp_to_edge",
            "by": [2, 0],
        }
        for channels in (1, 2, 3, 4):
            values = picture(shape=(12, 16, channels))
            self.save("in.npy", values)
            shifted = self.result({"file": "shift.cl", "arguments": arguments})
            np.testing.assert_array_equal(shifted, values[:, np.minimum(np.arange(16) + 2, 15)])

    def test_a_reduction_in_local_memory(self):
        self.assertEqual(self.result(SUM).tolist(), [picture().sum()])


class Bindings(KernelTest):
    def test_each_wrong_one_is_named(self):
        def binding(keys, **changes):
            arguments = {
                name: item for name, item in (keys["arguments"] | changes).items() if item is not None
            }
            return keys | {"arguments": arguments}

        for keys, name in (
            (binding(LUMA, rows=None), "rows"),
            (binding(LUMA, colz=3), "colz"),
            (binding(LUMA, src=3), "src"),
            (binding(LUMA, src="b"), "src"),
            (binding(LUMA, src="out"), "src"),
            (binding(LUMA, dst="a"), "bound to out"),
            (binding(LUMA, rows="a"), "rows"),
            (binding(LUMA, rows=2.5), "rows"),
            (binding(LUMA, rows=[1, 2]), "rows"),
            (binding(LUMA, rows="hieght"), "rows"),
            (binding(LUMA, bias=40000), "bias"),
            (binding(SUM, partial=0), "partial"),
            (binding(SUM, partial=1e9), "partial"),
            (SUM | {"to": "f32"}, "total"),
            (SUM | {"local": [8]}, "local"),
            (LUMA | {"local": [4096, 4096]}, "local"),
            (LUMA | {"global": ["width - 16"]}, "global"),
            (LUMA | {"global": [1e9, 1e9]}, "global"),
            (LUMA | {"shape": [1e9, 1e9]}, "shape"),
        ):
            with self.subTest(keys):
                self.assertRefused(self.words(keys), name, "step 1 (custom_kernel)")

    def test_an_included_file_has_its_own_lines_and_travels_in_a_record(self):
        self.call(*self.words(LUMA), "--record", "record.npz")
        (self.folder / "k/lib/weights.h").write_text("\n\nint broken = ;")
        self.assertRefused(self.words(LUMA), "lib/weights.h:3", code=3)
        self.call("compare", "record.npz", "--against", "record.npz", "--device", "cpu", "--allow-kernels")

    def test_the_command_line_takes_the_same_keys(self):
        arguments = json.dumps(SUM["arguments"])
        step = f"custom_kernel file=k/sum.cl global=width*height*3 shape=1 to=u32 arguments={arguments}"
        self.call(
            "run", "in.npy", *steps(step), "--set", "1.defines.GROUP=32", "--device", "cpu", "-o", "out.npy"
        )
        self.assertEqual(self.load("out.npy").tolist(), [picture().sum()])

    def test_a_declared_number_may_have_the_name_of_a_key(self):
        (self.folder / "k/own.cl").write_text(HALVE.replace("@param gain", "@param search"))
        np.testing.assert_array_equal(self.result({"file": "own.cl", "search": 3}), picture()[::2] * 3.0)

    def test_printf_goes_to_the_standard_error_once(self):
        text = '__kernel void k(__global uchar* both) {'
        text += 'if (get_global_id(0) == 0) printf("saw %d\\n", both[0]++); }'
        done = self.call(*self.words(self.own(text, arguments={"both": "inout"})), "--json")
        self.assertEqual((done.stderr.count(f"saw {picture().flat[0]}"), "saw" in done.stdout), (1, False))
        self.assertEqual((self.load("out.npy") - picture()).sum(), 1)


class Checking(KernelTest):
    def test_oclgrind_names_the_line(self):
        start = "__kernel void k(__global const uchar* src, __global uchar* dst) {\n"
        start += "const int i = get_global_id(0);\n"
        for statement, words in (
            ("dst[i] = src[i + 1];", "out-of-bounds read"),
            ("dst[i + 1] = src[i];", "out-of-bounds write"),
            ("dst[i / 2] = src[i];", "race"),
            ("if (i % 2) barrier(CLK_LOCAL_MEM_FENCE);", "divergen"),
        ):
            with self.subTest(words):
                keys = self.own(start + statement + "\n}", local=[8])
                self.assertRefused([*self.words(keys), "--check-kernels"], "own.cl:3", words, code=3)
                self.assertNotIn("out.npy", self.files())
        self.call(*self.words(SUM), "--check-kernels")
        self.assertIn("out.npy", self.files())

    def test_it_says_how_to_get_oclgrind(self):
        self.environment["PATH"] = os.path.dirname(PROGRAM)
        self.assertRefused([*self.words(SUM), "--check-kernels"], "apt install oclgrind")

    def test_a_search_rejects_what_fails_or_changes_the_output(self):
        keys = SUM | {"search": {"GROUP": [8, 12, 64, 1 << 20]}}
        trials = self.answer(*self.words(keys, command="tune"))["searches"][0]["trials"]
        self.assertEqual([trial["flaw"] is None for trial in trials], [True, True, False, True, False])
        self.assertIn("changes", trials[2]["flaw"])
        tuned = json.loads((self.folder / "tuned.json").read_text())["steps"][0]
        winner = min((trials[1], trials[3]), key=lambda trial: trial["kernel_ms"])
        self.assertEqual(f"GROUP={tuned['defines']['GROUP']}", winner["schedule"])
        self.call(
            "run", "in.npy", "--pipeline", "tuned.json", "--allow-kernels", "--device", "cpu", "-o", "out.npy"
        )
        self.assertEqual(self.load("out.npy").tolist(), [picture().sum()])


if __name__ == "__main__":
    unittest.main()

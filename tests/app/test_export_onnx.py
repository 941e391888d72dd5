"""A chain as an ONNX model. The part that needs ONNX Runtime is skipped without it."""

import json
import os
import unittest

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

from program import EXAMPLES, ProgramTest, blocks, example_input, picture, steps

try:
    import onnxruntime
except ImportError:
    onnxruntime = None

CUBE = json.dumps(np.random.default_rng(1).random((3, 3, 3, 3)).round(3).tolist())
FUNCTIONS = """abs sign floor ceil trunc sqrt round isnan isinf isfinite cbrt exp exp2 expm1 log log2
log10 log1p sin cos tan asin acos atan sinh cosh tanh erf""".split()
OPERATORS = "+ - * / % < <= > >= == != && ||".split()

STEPS = [
    *(f"lut curve={curve}" for curve in ("invert", "gamma gamma=2.2", "posterize", "threshold", "colormap")),
    "lut curve=points points=[[0,0.1],[0.4,0.2],[1,1]] domain=0.2,100 outside=fill fill=3",
    "lut table=[[1,2,3],[7,5,6]] to=s16",
    *(f"depth_convert to={to}{how}" for to in ("u8", "s16", "u32", "f16") for how in ("", " rescale=true")),
    "depth_convert to=s8 policy=wrap shift=2",
    *(f"depth_convert to=s8 policy=wrap fraction_bits=9 rounding={way}" for way in ("nearest_away", "down")),
    *(f"normalize preset=imagenet arithmetic={way}" for way in ("f32 to=f32", "f16", "f16_fused")),
    "quantize scale=0.013,2,3 zero_point=5 to=s8",
    "dequantize scale=0.3 zero_point=7",
    "space_to_batch block=2,3 pads=1,0,0,2 fill=9",
    "batch_to_space block=2,1 crops=1,0,0,2",
    "space_to_depth block=2,3 mode=crd",
    "depth_to_space block=1,3",
    "conv2d strides=2,1 dilations=1,2 activation=elu bias=[0.5]",
    "conv2d groups=3 accumulate=f16 activation=clamp",
    "conv_transpose2d strides=2,3 pads=1,0,0,2 output_padding=1,2 bias=[1] activation=tanh",
    *(f"filter kernel=[[1,-2],[3,4],[0,2]] border={way}" for way in ("reflect", "wrap", "constant fill=7")),
    "filter preset=box",
    "gaussian_blur sigma=1.3",
    "gaussian_blur sigma=50 border=replicate",
    "unsharp_mask",
    "edges",
    "median size=3",
    "median size=7",
    "bilateral",
    *(f"morphology kind={kind} shape=disk radius=3" for kind in ("erode", "close", "gradient", "top_hat")),
    "morphology kind=black_hat shape=cross radius=2",
    *(f"resize size=7,29 preset={name}" for name in ("opencv_linear", "opencv_area", "opencv_cubic")),
    *(f"resize size=23,5 preset={name}" for name in ("pillow_bicubic", "pillow_nearest", "torch_bilinear")),
    "crop size=5,6",
    "pad pads=1,2,3,4 fill=5",
    "pad pads=15,2,3,4 border=reflect",
    "orient rotate=90 flip=vertical",
    "transpose layout=cwnh",
    "channels order=2,2,0,1",
    "slice axis=w step=-2",
    "gather axis=h indices=3,0,3",
    "permute axes=3,0,2,1",
    "reshape shape=2,3,2,-1,9",
    *(f"warp angle=25 scale=0.7 method={way}" for way in ("nearest", "linear border=wrap", "cubic fill=9")),
    "warp corners=[[1,2],[15,0],[17,11],[0,9]] method=nearest border=reflect101",
    *(f"color conversion={way}" for way in ("rgb_to_gray", "ycbcr_to_rgb", "rgb_to_hsv", "hsv_to_rgb")),
    *(f"color conversion={way}" for way in ("rgb_to_lab", "lab_to_rgb", "srgb_to_linear", "linear_to_srgb")),
    "color_adjust gains=1.2,1,0.7",
    "color_adjust saturation=1.5",
    f"lut3d file={CUBE.replace(' ', '')}",
    f"lut3d file={CUBE.replace(' ', '')} interpolation=trilinear",
    "lut3d file=[[1,0,0],[0.5,0.2,1],[0,1,0.4]]",
    "pool window=3,2 pads=1,0,0,1 ceil=true kind=min",
    "pool window=3,3 pads=1,1,1,1 ceil=true kind=average count_padding=true",
    "pool window=3,3 pads=same_upper kind=average",
    "stretch",
    "stretch per_channel=true low=10",
    "equalize",
    "equalize tiles=2,5 clip=3",
    "auto_threshold invert=true",
    "auto_threshold method=local_mean radius=2",
    *(f"reduce kind={kind} axes=n,w" for kind in ("sum", "mean", "min", "std", "argmax")),
    "softmax axis=h",
    "matmul transpose_b=true",
    "concat axis=w from=input,input",
    "formula expression=a[2] - x * y; image + channel * k1; a > 0.5 ? width : -a to=s16",
]
ONE_CHANNEL_STEPS = [
    "demosaic pattern=grbg",
    "demosaic method=malvar",
    "color conversion=nv21_to_rgb",
    "color conversion=i420_to_rgb",
    "lut curve=colormap",
]
ALPHA_STEPS = [
    "gaussian_blur",
    "resize size=9,30 preset=pillow_bilinear",
    "warp angle=10",
    "filter",
    "lut curve=invert",
    "color",
    "stretch",
    "morphology kind=gradient",
    "bilateral",
]


def values_of(dtype, shape):
    random = np.random.default_rng(2)
    if np.issubdtype(dtype, np.floating):
        return random.uniform(-0.1, 1.1, shape).astype(dtype)
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def network(opset):
    """It has attributes of each kind, and a second output that is not wanted."""
    weights = numpy_helper.from_array(values_of(np.float32, (4, 3, 3, 3)), "input")
    nodes = [
        helper.make_node("Conv", ["x", "input"], ["output"], pads=[1, 1, 1, 1], group=1),
        helper.make_node("LeakyRelu", ["output"], ["y"], alpha=0.25),
        helper.make_node("Sigmoid", ["y"], ["z"]),
    ]
    ports = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n", c, "h", "w"])
        for name, c in (("x", 3), ("y", 4), ("z", 4))
    ]
    graph = helper.make_graph(nodes, "net", ports[:1], ports[1:], [weights])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=7)


class OnnxTest(ProgramTest):
    def setUp(self):
        super().setUp()
        # The reference needs no driver, and loading them is most of each call's time.
        self.environment["OCL_ICD_VENDORS"] = str(self.folder)

    def export(self, source, *chain):
        """Gives what the export states, and the chain's own result."""
        chain = [*chain, "--device", "reference", "--force"]
        stated = self.answer("export", source, *chain, "--as", "onnx", "-o", "chain.onnx")
        onnx.checker.check_model(str(self.folder / "chain.onnx"), full_check=True)
        self.call("run", source, *chain, "-o", "result.npy")
        return stated, self.load("result.npy")

    def examples(self):
        for example in sorted(EXAMPLES.glob("*.json")):
            if example.stem != "your_own_kernel":
                yield self.save("in.npy", example_input(example)), ["--pipeline", example]


class Export(OnnxTest):
    def test_every_example_passes_the_checker(self):
        for source, chain in self.examples():
            with self.subTest(chain[1].stem):
                stated, result = self.export(source, *chain)
                self.assertEqual(stated["output"]["shape"], list(result.shape))

    def test_the_model_runs_as_a_step_within_what_is_stated(self):
        onnx.save(network(9), self.folder / "net.onnx")
        chain = steps("crop size=8", "normalize preset=imagenet to=f32", "transpose", "model file=net.onnx")
        stated, result = self.export(self.save("in.npy", picture()), *chain)
        self.assertEqual([each["op"] for each in stated["inexact_steps"]], ["normalize", "model"])
        self.assertLess(stated["max_abs"], 1e-3 * np.abs(result).max())
        self.assertNotIn(
            "Sigmoid", [node.op_type for node in onnx.load(self.folder / "chain.onnx").graph.node]
        )
        self.call(
            "run", "in.npy", *steps("model file=chain.onnx"), "-o", "again.npy", "--device", "reference"
        )
        np.testing.assert_allclose(self.load("again.npy"), result, rtol=0, atol=stated["max_abs"])

    def test_sums_in_half_are_measured(self):
        source = self.save("in.npy", values_of(np.float16, (12, 16, 3)))
        stated, result = self.export(source, *steps("conv2d accumulate=f16"))
        plain, in_floats = self.export(source, *steps("conv2d"))
        measured = np.abs(np.float64(result) - in_floats).max()
        self.assertGreater(measured, 0)
        self.assertAlmostEqual(stated["max_abs"], plain["max_abs"] + measured, delta=plain["max_abs"])

    def test_what_cannot_be_expressed_is_named_and_nothing_is_replaced(self):
        export = ["export", self.save("in.npy", picture()), "--as", "onnx", "-o", "a.onnx"]
        self.assertRefused([*export, *steps("crop", "custom_kernel")], "step 2 (custom_kernel)")
        self.assertRefused([*export, *steps("auto_threshold method=triangle")], "step 1", "triangle")
        self.assertEqual(self.files(), ["in.npy"])
        self.assertIn("exact", self.call(*export, *steps("crop")).stdout)
        self.assertRefused(export, "--force")
        self.assertRefused([*export[:-1], "in.npy", "--force"], "in.npy")
        self.assertRefused([*export[:3], "tflite", *export[4:]], "onnx and opencl")


@unittest.skipIf(onnxruntime is None, "ONNX Runtime is not installed")
class InOnnxRuntime(OnnxTest):
    def check(self, source, values, *chain):
        stated, result = self.export(source, *chain)
        session = onnxruntime.InferenceSession(self.folder / "chain.onnx")
        (theirs,) = session.run(None, {"input": values})
        self.assertEqual((theirs.shape, theirs.dtype), (result.shape, result.dtype))
        np.testing.assert_allclose(np.float64(theirs), result, rtol=0, atol=stated["max_abs"])
        return stated["max_abs"], theirs, result

    def check_steps(self, texts, shape, dtypes):
        """Each step gets two of the types that it takes, in turn, or all of them with TL_TEST_ALL."""
        for turn, text in enumerate(texts):
            taken = 0
            for dtype in np.roll(dtypes, turn):
                values = values_of(dtype, shape)
                chain = [self.save("in.npy", values), *steps(text), "--layout", "nhwc"]
                if (taken < 2 or "TL_TEST_ALL" in os.environ) and self.takes(*chain):
                    taken += 1
                    with self.subTest(text[:80], dtype=dtype.__name__):
                        stated, _, result = self.check(chain[0], values, *chain[1:])
                        if result.dtype == np.float32:
                            self.assertLessEqual(stated, 1e-3 * np.abs(result[np.isfinite(result)]).max())
            self.assertGreater(taken, 0, text)

    def takes(self, *chain):
        try:
            return self.call("run", *chain, "--device", "reference", "-o", "result.npy", "--force")
        except AssertionError:
            return False

    def test_every_example(self):
        for source, chain in self.examples():
            with self.subTest(chain[1].stem):
                stated, theirs, result = self.check(source, self.load(source), *chain)
                # A threshold can state its whole range, but only a few values may cross it.
                self.assertLess(np.mean(np.abs(np.float64(theirs) - result) > 0.01 * np.ptp(result)), 0.001)

    def test_every_operation(self):
        self.check_steps(STEPS, (2, 12, 18, 3), (np.uint8, np.int16, np.uint32, np.float16, np.float32))
        self.check_steps(ONE_CHANNEL_STEPS, (2, 15, 18, 1), (np.uint16, np.float32))
        tried = {text.split()[0] for text in STEPS + ONE_CHANNEL_STEPS} | {"load", "model", "custom_kernel"}
        self.assertEqual(tried, {operation["name"] for operation in self.answer("ops")})

    def test_every_function_of_a_formula(self):
        calls = [f"{name}(a * 0.8 + 0.1)" for name in FUNCTIONS] + ["!a", "-a", "floor(a * 4) <= 2"]
        calls += [f"{name}(abs(a[0]), a[1] - 0.5)" for name in ("min", "max", "fmod", "pow", "hypot")]
        calls += [
            "atan2(a[0] - 0.5, a[1] - 0.5)",
            *(f"(a[0] - 0.5) {each} (a[1] - 0.5)" for each in OPERATORS),
        ]
        self.check_steps([f"formula expression={call}" for call in calls], (1, 6, 7, 3), (np.float32,))

    def test_alpha(self):
        values = picture(shape=(12, 16, 4))
        Image.fromarray(values).save(self.folder / "in.png")
        for text in ALPHA_STEPS:
            with self.subTest(text):
                self.check("in.png", values, *steps(text))

    def test_loads_and_several_batch_axes(self):
        values = values_of(np.float32, (2, 3, 5, 6, 3))
        self.save("dark.npy", values[0, 0])
        chain = steps(
            "load file=dark.npy name=dark",
            "formula from=input,dark expression=a-b name=less",
            "concat from=less,input axis=1",
            "permute axes=1,0,4,2,3",
        )
        self.assertEqual(self.check(self.save("in.npy", values), values, *chain)[0], 0)

    def test_a_model_of_any_opset_is_merged(self):
        before = steps("resize size=9 preset=pillow_bicubic", "normalize to=f32", "transpose")
        for opset, precision in ((7, "f32"), (11, "f32"), (13, "f16"), (18, "f32"), (21, "f32")):
            with self.subTest(opset):
                onnx.save(network(opset), self.folder / "net.onnx")
                after = steps(f"model file=net.onnx precision={precision}", "reduce kind=max axes=h,w")
                self.check(self.save("in.npy", picture()), picture(), *before, *after)

    def test_the_manual(self):
        Image.fromarray(picture(shape=(300, 400, 3))).save(self.folder / "photo.png")
        self.run_shell(blocks("export.md", "sh")[0])
        self.run_python(blocks("export.md", "python")[0])


if __name__ == "__main__":
    unittest.main()

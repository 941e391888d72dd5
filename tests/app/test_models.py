"""A model as a step: its values, its layers, their verdicts, and files that are no good."""

import json
import unittest

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from scipy import signal, special

from program import ProgramTest, picture, steps

RANDOM = np.random.default_rng(0)
WEIGHTS = {
    "w1": np.float32(RANDOM.normal(0, 0.3, (4, 3, 3, 3))),
    "w2": np.float32(RANDOM.normal(0, 0.3, (4, 4, 3, 3))),
    "w3": np.float32(RANDOM.normal(0, 1, (5, 4))),
}
X = np.float32(RANDOM.normal(0, 1, (1, 3, 6, 8)))
NET = "model name=net file=net.onnx"


def node(op, inputs, output, **attributes):
    return helper.make_node(op, inputs.split(), [output], **attributes)


NODES = [
    node("Conv", "x w1", "/conv1/out", pads=[1] * 4),
    node("Relu", "/conv1/out", "relu"),
    node("Conv", "relu w2", "conv2", pads=[1] * 4),
    node("Add", "conv2 relu", "sum"),
    node("GlobalAveragePool", "sum", "pooled"),
    node("Flatten", "pooled", "flat"),
    node("Gemm", "flat w3", "logits", transB=1),
    node("Softmax", "logits", "y"),
]


def convolved(x, weights):
    return np.array(
        [
            [
                sum(signal.correlate2d(plane, kernel, "same") for plane, kernel in zip(image, kernels))
                for kernels in weights
            ]
            for image in np.float64(x)
        ]
    )


def layers_of(x, w1=WEIGHTS["w1"], w2=WEIGHTS["w2"]):
    """What NODES compute, as another runtime would dump it."""
    layers = {"/conv1/out": np.float32(convolved(x, w1))}
    layers["relu"] = np.maximum(layers["/conv1/out"], 0)
    layers["conv2"] = np.float32(convolved(layers["relu"], w2))
    layers["sum"] = layers["conv2"] + layers["relu"]
    layers["pooled"] = layers["sum"].mean((2, 3), keepdims=True)
    layers["flat"] = layers["pooled"][:, :, 0, 0]
    layers["logits"] = layers["flat"] @ WEIGHTS["w3"].T
    layers["y"] = special.softmax(layers["logits"], 1)
    return layers


def model_of(nodes, weights=WEIGHTS, inputs={"x": ["batch", 3, 6, 8]}, outputs=("y",)):
    graph = helper.make_graph(
        nodes,
        "test",
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in inputs.items()],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        [numpy_helper.from_array(np.asarray(values), name) for name, values in weights.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)])


class ModelTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write(model_of(NODES))
        self.save("x.npy", X)

    def write(self, model, name="net.onnx"):
        (self.folder / name).write_bytes(model.SerializeToString())

    def result(self, *texts, source="x.npy", device="cpu"):
        self.call("run", source, *steps(*texts), "--device", device, "-o", "y.npy", "--force")
        return self.load("y.npy")

    def assertRunRefused(self, *causes, step=NET, source="x.npy"):
        self.assertRefused(["run", source, *steps(step), "-o", "never.npy"], *causes)
        self.assertNotIn("never.npy", self.files())


class Values(ModelTest):
    def test_every_layer_is_taken_in_the_models_order_of_axes(self):
        for device in ("cpu", "reference"):
            self.call(
                "run", "x.npy", *steps(NET), "--take", "net/*", "--device", device, "-o", device + ".npz"
            )
            taken = self.load(device + ".npz")
            self.assertEqual(list(taken), [f"net/{name}" for name in layers_of(X)])
            for name, expected in layers_of(X).items():
                self.assertEqual(taken[f"net/{name}"].shape, expected.shape)
                np.testing.assert_allclose(taken[f"net/{name}"], expected, 0, 1e-5)

    def test_looking_at_the_layers_does_not_change_the_result(self):
        for step in (NET, NET + " precision=f16"):
            self.call("run", "x.npy", *steps(step), "--take", "net/*", "-o", "all.npz", "--force")
            np.testing.assert_array_equal(self.result(step), self.load("all.npz")["net/y"])

    def test_f16_takes_either_type(self):
        for source in ("x.npy", self.save("half.npy", np.float16(X))):
            got = self.result(NET + " precision=f16 output=sum", source=source)
            self.assertEqual(got.dtype, np.float16)
            np.testing.assert_allclose(got, layers_of(X)["sum"], 0, 0.02)

    def test_a_dynamic_axis_follows_the_input(self):
        both = np.concatenate([X, -X])
        np.testing.assert_allclose(
            self.result(NET, source=self.save("both.npy", both)), layers_of(both)["y"], 1e-4
        )

    def test_shape_arithmetic_is_folded(self):
        nodes = [
            node("Shape", "x", "shape"),
            node("Gather", "shape second", "channels"),
            node("Concat", "channels rest", "wanted", axis=0),
            node("Reshape", "x wanted", "y"),
        ]
        self.write(model_of(nodes, {"second": [1], "rest": [-1]}))
        np.testing.assert_array_equal(self.result(NET), X.reshape(3, -1))

    def test_a_constant_far_larger_than_the_weights_is_left_to_the_device(self):
        # Its ten steps would take more than the host's budget.
        weights = {"row": np.float32(np.arange(4096)), "column": np.float32(np.arange(4096)[:, None] % 3)}
        nodes = [node("Add", "row column", "t0")]
        nodes += [node("Add", f"t{i} column", f"t{i + 1}") for i in range(9)]
        self.write(model_of([*nodes, node("ReduceMax", "t9", "y", axes=[0])], weights))
        np.testing.assert_array_equal(self.result(NET), [weights["row"] + 20])

    def test_further_inputs_come_through_from_and_broadcast_by_position(self):
        self.write(model_of([node("Sub", "x row", "y")], {}, {"x": None, "row": [8]}))
        self.assertRunRefused("'row' (8 f32)", "from")
        self.save("row.npy", X[0, 0, 0])
        got = self.result("load name=row file=row.npy", NET + " from=input,row")
        np.testing.assert_array_equal(got, X - X[0, 0, 0])

    def test_layers_do_not_count_as_steps(self):
        self.write(
            model_of([node("Neg", f"t{i}", f"t{i + 1}") for i in range(301)], {}, {"t0": None}, ["t301"])
        )
        np.testing.assert_array_equal(self.result(NET, device="reference"), -X)

    def test_the_steps_that_it_offers_give_what_the_model_wants(self):
        self.save("photo.npy", picture())
        offered = ["resize size=6,8", "normalize to=f32", "transpose layout=nchw"]
        self.assertRunRefused("wants batch×3×6×8 f32", "12×16×3 u8", *offered, source="photo.npy")
        self.assertEqual(self.result(*offered, NET, source="photo.npy").shape, (1, 5))

    def test_a_classifier_names_its_top_five(self):
        (self.folder / "labels.txt").write_bytes(b"\xef\xbb\xbf" + b"ant\r\nbee\r\ncat\r\ndog\r\neel\r\n")
        said = self.call("run", "x.npy", *steps(NET + " labels=labels.txt"), "-o", "y.npy")
        ranked = np.array(["ant", "bee", "cat", "dog", "eel"])[np.argsort(-layers_of(X)["y"][0])]
        self.assertRegex(said.stdout + said.stderr, ".*".join(ranked))

    def test_a_tensor_proto_loads(self):
        for values in (X, np.arange(-3, 3).reshape(2, 3), np.float16([1.5])):
            onnx.save_tensor(numpy_helper.from_array(values), self.folder / "t.pb")
            np.testing.assert_array_equal(self.result(source="t.pb"), values)

    def test_bench_times_a_model(self):
        self.assertIn("model", self.call("bench", "x.npy", *steps(NET)).stdout)


class FoldedBatchNorm(ModelTest):
    NORM = {"gain": [2, -0.5, 1, 3], "shift": [0, 1, -2, 0.5], "mean": [1, 0, -1, 2], "var": [4, 1, 0.2, 9]}
    BIAS = np.float32([0.5, -1, 0, 2])

    def write_net(self, w1=WEIGHTS["w1"], **norm):
        nodes = [
            node("Conv", "x w1 bias", "conv", pads=[1] * 4),
            node("BatchNormalization", "conv gain shift mean var", "norm", epsilon=0.0),
            node("Relu", "norm", "y"),
        ]
        vectors = {name: np.float32(values) for name, values in {**self.NORM, **norm}.items()}
        self.write(model_of(nodes, {"w1": w1, "bias": self.BIAS, **vectors}))

    def layers(self, w1=WEIGHTS["w1"], x=X, **norm):
        gain, shift, mean, var = (np.reshape(values, (4, 1, 1)) for values in {**self.NORM, **norm}.values())
        conv = convolved(x, w1) + self.BIAS[:, None, None]
        result = (conv - mean) / np.sqrt(var) * gain + shift
        return {"conv": np.float32(conv), "norm": np.float32(result), "y": np.float32(np.maximum(result, 0))}

    def test_each_layer_keeps_its_values_and_looking_changes_nothing(self):
        self.write_net()
        for step, error in ((NET, 1e-5), (NET + " precision=f16", 2e-2)):
            self.call("run", "x.npy", *steps(step), "--take", "net/*", "-o", "all.npz", "--force")
            for name, expected in self.layers().items():
                np.testing.assert_allclose(self.load("all.npz")[f"net/{name}"], expected, 0, error)
            np.testing.assert_array_equal(self.result(step), self.load("all.npz")["net/y"])

    def test_a_sum_that_overflows_only_before_the_norm_does_no_harm_in_f16(self):
        large = {"w1": WEIGHTS["w1"] * 4e4, "var": [1e10] * 4}
        self.write_net(**large)
        self.assertGreater(np.abs(self.layers(**large)["conv"]).max(), 65504)
        np.testing.assert_allclose(self.result(NET + " precision=f16"), self.layers(**large)["y"], 0, 1e-2)

    def test_weights_that_would_not_fit_f16_stay_apart(self):
        self.BIAS = np.zeros(4, np.float32)
        norm = {"gain": [3e5] * 4, "mean": [0] * 4, "var": [1] * 4}
        self.write_net(**norm)
        got = self.result(NET + " precision=f16", source=self.save("faint.npy", X / 100))
        expected = self.layers(x=X / 100, **norm)["y"]
        np.testing.assert_allclose(got, expected, 0, 2e-3 * expected.max())

    def test_f16_is_not_blamed_where_the_norm_takes_away_a_large_mean(self):
        middle_taps = WEIGHTS["w1"] * np.pad(np.float32([[1]]), 1)
        self.write_net(middle_taps, mean=200 * middle_taps.sum((1, 2, 3)))
        source = self.save("bright.npy", np.float32(np.float16(X + 200)))
        answer = self.answer("compare", source, *steps(NET + " precision=f16"), "--against", "f32")
        self.assertIsNone(answer["first_divergent_layer"])

    def test_the_norm_is_not_blamed_for_its_convolution(self):
        self.write_net()
        right, wrong = self.layers(), self.layers(w1=WEIGHTS["w1"][..., ::-1])
        for dump, blamed in (
            (right, []),
            (wrong, ["net/conv"]),
            ({"conv": wrong["conv"], "y": wrong["y"]}, ["net/conv"]),
            (self.layers(shift=[0] * 4), ["net/norm"]),
        ):
            np.savez(self.folder / "dump.npz", **dump)
            answer = self.answer("compare", "x.npy", *steps(NET), "--against", "dump.npz", code=len(blamed))
            found = [layer["name"] for layer in answer["layers"] if layer["verdict"] == "different"]
            self.assertEqual(found, blamed)


class Verdicts(ModelTest):
    def compare(self, against, step=NET, code=0):
        return self.answer("compare", "x.npy", *steps(step), "--against", against, code=code)

    def test_right_layers_are_not_blamed(self):
        np.savez(self.folder / "dump.npz", **layers_of(X))
        for against in ("reference", "dump.npz", "f16"):
            answer = self.compare(against)
            self.assertIsNone(answer["first_divergent_layer"])
            self.assertTrue(answer["match"])

    def test_a_flipped_kernel_is_found_at_its_layer_alone(self):
        flipped = WEIGHTS["w2"].copy()
        flipped[1, 2] = flipped[1, 2, ::-1, ::-1]
        np.savez(self.folder / "dump.npz", **layers_of(X, w2=flipped))
        answer = self.compare("dump.npz", code=1)
        self.assertEqual(answer["first_divergent_layer"], "net/conv2")
        self.assertEqual(
            [layer["name"] for layer in answer["layers"] if layer["verdict"] == "different"], ["net/conv2"]
        )

    def test_a_folder_may_have_other_signs_channels_last_and_gaps(self):
        layers = layers_of(X, w1=WEIGHTS["w1"][..., ::-1])
        self.save("dump/_conv1_out.npy", layers["/conv1/out"].transpose(0, 2, 3, 1))
        self.save("dump/y.npy", layers["y"])
        answer = self.compare("dump", code=1)
        self.assertEqual(answer["first_divergent_layer"], "net//conv1/out")
        self.assertEqual([layer["verdict"] == "different" for layer in answer["layers"]], [True, False])

    def test_f16_names_the_first_layer_that_overflows(self):
        self.write(model_of(NODES, {**WEIGHTS, "w1": WEIGHTS["w1"] * 300, "w2": WEIGHTS["w2"] * 300}))
        answer = self.compare("f32", NET + " precision=f16", code=1)
        self.assertEqual(answer["first_overflowing_layer"], "net/conv2")

    def test_a_record_holds_the_model_and_its_layers(self):
        self.call("run", "x.npy", *steps(NET), "--record", "record.npz")
        (self.folder / "net.onnx").unlink()
        answer = self.answer("compare", "record.npz", "--against", "record.npz", "--device", "reference")
        self.assertTrue(answer["match"])
        self.assertEqual(len(answer["layers"]), len(NODES))


class BadModels(ModelTest):
    def test_all_that_is_unknown_is_named_and_the_layers_before_it_stay(self):
        nodes = NODES[:2] + [node("LSTM", "relu", "a"), node("Relu", "a", "b", leak=1), node("Det", "b", "y")]
        self.write(model_of(nodes))
        unknown = ["Det", "LSTM", "Relu's attribute leak"]
        self.assertRunRefused(*unknown)
        info = self.answer("info", "net.onnx")
        self.assertEqual(info["unsupported"], unknown)
        self.assertEqual(info["inputs"], [{"name": "x", "shape": ["batch", 3, 6, 8], "dtype": "f32"}])
        self.assertEqual(info["operators"]["Relu"], 2)
        self.call("run", "x.npy", *steps(NET), "--take", "net/relu", "-o", "early.npz")
        np.testing.assert_allclose(self.load("early.npz")["net/relu"], layers_of(X)["relu"], 0, 1e-5)

    def test_a_mistyped_layer_gets_the_nearest_name(self):
        self.assertRunRefused("logits", step=NET + " output=logit")

    def test_a_cycle(self):
        self.write(model_of([node("Add", "x y", "a"), node("Relu", "a", "y")]))
        self.assertRunRefused("cycle")

    def test_a_cut_file(self):
        whole = (self.folder / "net.onnx").read_bytes()
        for length in (0, 2, 40, len(whole) // 2, len(whole) - 1):
            (self.folder / "net.onnx").write_bytes(whole[:length])
            self.assertRunRefused("net.onnx")

    def test_sizes_are_checked_before_memory_is_taken(self):
        self.write(model_of([node("ConstantOfShape", "size", "y")], {"size": [1 << 20, 1 << 20]}))
        self.assertRunRefused("ConstantOfShape")
        model = model_of(NODES)
        model.graph.initializer[0].dims[0] = 1 << 33
        self.write(model)
        self.assertRunRefused("w1")

    def test_external_weights_come_from_the_models_folder_and_below(self):
        (self.folder / "model/weights").mkdir(parents=True)
        for name in ("w1.bin", "model/weights/w1.bin"):
            WEIGHTS["w1"].tofile(self.folder / name)
        (self.folder / "model/link.bin").symlink_to("../w1.bin")
        step = "model file=model/net.onnx"
        for location in ("weights/w1.bin", "../w1.bin", str(self.folder / "w1.bin"), "link.bin"):
            model = model_of(NODES)
            weights = model.graph.initializer[0]
            weights.ClearField("raw_data")
            weights.data_location = TensorProto.EXTERNAL
            weights.external_data.add(key="location", value=location)
            self.write(model, "model/net.onnx")
            if location.startswith("weights"):
                np.testing.assert_allclose(self.result(step), layers_of(X)["y"], 1e-4)
            else:
                self.assertRunRefused(location, "folder", step=step)

    def test_a_pipeline_finds_its_model_beside_it(self):
        (self.folder / "job").mkdir()
        (self.folder / "net.onnx").rename(self.folder / "job/net.onnx")
        chain = {
            "version": 2,
            "steps": [{"op": "model", "file": "net.onnx"}],
        }
        (self.folder / "job/chain.json").write_text(json.dumps(chain))
        self.call("run", "x.npy", "--pipeline", "job/chain.json", "-o", "y.npy")
        np.testing.assert_allclose(self.load("y.npy"), layers_of(X)["y"], 1e-4)


if __name__ == "__main__":
    unittest.main()

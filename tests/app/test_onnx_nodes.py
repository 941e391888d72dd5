"""ONNX's own tests of single operators. TL_TEST_DEVICE names the device, which is else the reference."""

import os
import subprocess
import unittest
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper

from program import PROGRAM, ProgramTest, steps

CASES = Path("/usr/share/libonnx-testdata/data/node")
OPERATORS = set("""
    Conv ConvTranspose BatchNormalization InstanceNormalization LayerNormalization Gemm MatMul MaxPool
    AveragePool GlobalAveragePool GlobalMaxPool Relu LeakyRelu PRelu Elu Clip Sigmoid HardSigmoid HardSwish
    Tanh Softplus Erf Gelu Softmax Add Sub Mul Div Pow Sqrt Exp Log Abs Neg Min Max ReduceMean ReduceSum
    ReduceMax ReduceL2 Concat Split Slice Gather Pad Resize Upsample Reshape Flatten Squeeze Unsqueeze
    Transpose Expand DepthToSpace SpaceToDepth Identity Dropout QuantizeLinear DequantizeLinear Cast Constant
    ConstantOfShape Shape Range Equal Where""".split())
TYPES = {
    getattr(TensorProto, name)
    for name in "BOOL UINT8 INT8 UINT16 INT16 UINT32 INT32 UINT64 INT64 FLOAT16 FLOAT DOUBLE".split()
}


class Nodes(ProgramTest):
    def run_case(self, case, graph):
        inputs = [case / f"test_data_set_0/input_{number}.pb" for number in range(len(graph.input))]
        names = ["input"] + [f"i{number}" for number in range(1, len(inputs))]
        loads = [f"load name={name} file={path}" for name, path in zip(names[1:], inputs[1:])]
        words = ["run", inputs[0] if inputs else "@sample", "-o", "out.npz", "--force"]
        words += ["--device", os.environ.get("TL_TEST_DEVICE", "reference")]
        words += steps(*loads, f"model name=net file={case}/model.onnx from={','.join(names)}")
        words += [word for output in graph.output for word in ("--take", f"net/{output.name}")]
        return subprocess.run([PROGRAM, *words], cwd=self.folder, capture_output=True, text=True)

    def test_nine_in_ten_pass_and_the_rest_are_refused(self):
        passes = []
        for index, case in enumerate(sorted(CASES.iterdir())):
            graph = onnx.load(case / "model.onnx").graph
            if any(port.type.tensor_type.elem_type not in TYPES for port in [*graph.input, *graph.output]):
                continue
            is_promised = all(node.op_type in OPERATORS for node in graph.node)
            # Nearly all of the others are refused in one and the same way.
            if not is_promised and index % 8 != 0 and "TL_TEST_ALL" not in os.environ:
                continue
            done = self.run_case(case, graph)
            if is_promised:
                passes.append(done.returncode == 0)
            with self.subTest(case.name):
                self.assertIn(done.returncode, (0, 2), done.stderr)
                for number, output in enumerate(graph.output if done.returncode == 0 else []):
                    stored = onnx.load_tensor(case / f"test_data_set_0/output_{number}.pb")
                    expected, got = numpy_helper.to_array(stored), self.load("out.npz")[f"net/{output.name}"]
                    self.assertEqual(got.shape, expected.shape)
                    np.testing.assert_allclose(np.float64(got), np.float64(expected), 1e-3, 1e-6)
        print(f"{sum(passes)} of {len(passes)} pass")
        self.assertGreater(np.mean(passes), 0.9)


if __name__ == "__main__":
    unittest.main()

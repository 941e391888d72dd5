"""Writes valid inputs and a dictionary for the fuzzers to start from: make_seeds.py PROGRAM FOLDER."""

import io
import json
import pathlib
import subprocess
import sys
import tempfile

import numpy as np
import onnx.numpy_helper
from PIL import Image

ROOT = pathlib.Path(__file__).resolve().parents[2]
NODE_TESTS = pathlib.Path("/usr/share/libonnx-testdata/data/node")
WORDS = """dtype shape offset row_stride byte_order big descr fortran_order True data_offsets __metadata__
    BF16 I64 BOOL F64 LUT_1D_SIZE LUT_3D_SIZE DOMAIN_MIN DOMAIN_MAX LUT_3D_INPUT_RANGE enabled true null nan
    LUT_IN_VIDEO_RANGE LUT_OUT_VIDEO_RANGE F8_E4M3 F8_E8M0
    inf 1e308 1e-320 2147483647 4294967296 9223372036854775807 -9223372036854775808 @param @output
    ** && || <= != ? ; [0] k4 channel image height atan2( pow( clamp( mix( sqrt( name= from= input""".split()
NEWER_STEPS = ["formula name=f from=input,input expression=a - b * k1 k1=2", "concat from=input,input axis=n",
               "slice axis=-1 start=1 stop=-1 step=2", "reshape shape=-1,6 layout=nc", "permute axes=2,0,1",
               "reduce kind=std axes=h,w"]


def saved(save, *arrays, **named):
    stream = io.BytesIO()
    save(stream, *arrays, **named)
    return stream.getvalue()


def written_by(program, folder):
    """A safetensors file and a record's manifest, of the input that the record target has."""
    np.save(folder / "zeros.npy", np.zeros((2, 2, 3), np.uint8))
    steps = ["--step", "lut curve=invert", "--step", "filter kernel=[[1,2]]"]
    outputs = ["-o", folder / "a.safetensors", "--record", folder / "a.npz"]
    command = [program, "run", folder / "zeros.npy", "--device", "reference", *steps, *outputs]
    subprocess.run(command, check=True, capture_output=True)
    return (folder / "a.safetensors").read_bytes(), np.load(folder / "a.npz")["manifest"].tobytes()


def step_text(step):
    values = (
        f"{key}={json.dumps(value, separators=(',', ':'))}" for key, value in step.items() if key != "op"
    )
    return " ".join([step["op"], *values])


def node_models():
    """ONNX's small tests of single operators, with each input but the first turned into weights."""
    for case in sorted(NODE_TESTS.iterdir()):
        model = onnx.load(case / "model.onnx")
        ports = model.graph.input
        if ports and all(port.type.HasField("tensor_type") for port in ports):
            ports[0].type.tensor_type.elem_type = onnx.TensorProto.FLOAT
            for number in range(1, len(ports)):
                model.graph.initializer.append(onnx.load_tensor(case / f"test_data_set_0/input_{number}.pb"))
            del ports[1:]
            if model.ByteSize() < 2000:
                yield model.SerializeToString()


def seeds_by_target(program):
    with tempfile.TemporaryDirectory() as folder:
        safetensors, manifest = written_by(program, pathlib.Path(folder))
    grid = np.arange(24).reshape(2, 3, 4)
    arrays = [grid.astype(name) for name in ("u1", ">i2", "f2", "f8", "i8", "?")] + [grid.T, np.float32(1)]
    pipeline = json.loads((ROOT / "tests/app/fixtures/pipeline_v1.json").read_text())
    frames = [Image.new("RGBA", (2, 2), (level,) * 4) for level in (1, 2)]
    corners = "".join(f"{i & 1} {i >> 1 & 1} {i >> 2}\n" for i in range(8))
    return {
        "npy": [saved(np.save, array) for array in arrays],
        "npz": [saved(save, a=arrays[0], b=arrays[2]) for save in (np.savez, np.savez_compressed)],
        "safetensors": [safetensors],
        "raw": ["dtype=f16 shape=1,3,4,4", "dtype=u16 shape=4,8 offset=4 row_stride=20 byte_order=big"],
        "cube": ['TITLE "a"\nLUT_3D_SIZE 2\nDOMAIN_MAX 2 2 2\n' + corners, "LUT_1D_SIZE 8\n" + corners],
        "image": [saved(frames[0].save, "PNG", save_all=True, append_images=frames[1:]),
                  b"Pf\n1 1\n-2.0\n\0\0\0\0"],
        "table": [",0,1\n0,2,3\n", "1,2\n3,4\n",
                  "a;b\r\n1,5;2\r\n", "[[1, 2], [3, 4]]", '"1/9"\t-2e3\n# note\n'],
        "pipeline": [json.dumps({**pipeline, "steps": [step]}) for step in pipeline["steps"]],
        "step": [step_text(step) for step in pipeline["steps"]] + NEWER_STEPS,
        "formula": ["(a - b) / (c - b) * k1", "a[2]; x < y <= 3 ? -a[-1] ** 2 : !b; sin(c[0]) % 1.5e-3",
                    "smoothstep(0, width, x) && max(a, b, pi) || tan(exp(a)) != fmod(a, log(b))"],
        "record": [manifest],
        "model": node_models(),
        "tensor_proto": [
            onnx.numpy_helper.from_array(np.asarray(array)).SerializeToString() for array in arrays[2:]
        ],
        "kernel_header": [(ROOT / "kernels/user/user_template.cl").read_text()],
    }


def dictionary(program):
    words = set(WORDS)
    for operation in json.loads(subprocess.check_output([program, "ops", "--json"])):
        words.add(operation["name"])
        for parameter in operation["parameters"]:
            words.update([f" {parameter['key']}=", f'"{parameter["key"]}":', *parameter.get("choices", [])])
    return "".join(json.dumps(str(word)) + "\n" for word in sorted(words, key=str))


def main():
    program, corpus = sys.argv[1], pathlib.Path(sys.argv[2])
    for target, seeds in seeds_by_target(program).items():
        (corpus / target).mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds):
            (corpus / target / f"seed{number}").write_bytes(seed.encode() if isinstance(seed, str) else seed)
    (corpus / "words.dict").write_text(dictionary(program))


if __name__ == "__main__":
    main()

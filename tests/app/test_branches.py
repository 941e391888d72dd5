"""Steps with several inputs, and tensors of any rank, against NumPy."""

import json
import struct
import unittest

import numpy as np
from PIL import Image, ImageCms
from scipy import ndimage

from program import ProgramTest, picture, steps

RANDOM = np.random.default_rng(3)
F32 = np.float32


def blurred(values, sigma, radius):
    return ndimage.gaussian_filter(
        values.astype(float), (sigma, sigma, 0), mode="mirror", radius=(radius, radius, 0)
    )


class BranchTest(ProgramTest):
    def result(self, source, *texts, flags=()):
        self.call("run", source, *steps(*texts), *flags, "-o", "out.npy", "--force")
        return self.load("out.npy")

    def assertSame(self, actual, expected):
        self.assertEqual((actual.shape, actual.dtype), (expected.shape, expected.dtype))
        np.testing.assert_array_equal(actual, expected)


class Jobs(BranchTest):
    def setUp(self):
        super().setUp()
        self.frame = RANDOM.integers(2000, 60000, (21, 34, 3), dtype=np.uint16)
        self.dark = picture(1, (21, 34))
        self.flat = RANDOM.uniform(3e4, 6e4, (3, 21, 34)).astype(F32)
        self.save("frame.npy", self.frame)
        Image.fromarray(self.dark).save(self.folder / "dark.png")
        self.save("flat.npy", self.flat)
        self.chain = (
            "load name=dark file=dark.png",
            "load name=flat file=flat.npy",
            "formula name=even from=input,dark,flat preset=flat_field",
        )
        dark = self.dark[..., None].astype(F32)
        self.corrected = (self.frame - dark) / (self.flat.transpose(1, 2, 0) - dark)

    def test_a_flat_field_from_three_layouts_and_types_is_exact(self):
        for device in ("cpu", "reference", "opencv"):
            self.assertSame(self.result("frame.npy", *self.chain, flags=["--device", device]), self.corrected)

    def test_a_masked_blur_and_a_difference_of_gaussians(self):
        masked = self.result(
            "frame.npy",
            "gaussian_blur name=soft sigma=2 radius=6 to=f32",
            "load name=mask file=dark.png",
            "formula from=input,soft,mask expression=c > 99 ? b : a",
        )
        expected = np.where(self.dark[..., None] > 99, blurred(self.frame, 2, 6), self.frame)
        np.testing.assert_allclose(masked, expected, rtol=2e-6)
        bands = self.result(
            "frame.npy",
            "gaussian_blur name=fine sigma=1 radius=3 to=f32",
            "gaussian_blur name=wide from=input sigma=2 radius=6 to=f32",
            "formula from=fine,wide preset=difference",
        )
        np.testing.assert_allclose(bands, blurred(self.frame, 1, 3) - blurred(self.frame, 2, 6), atol=0.03)

    def test_results_are_taken_under_their_names(self):
        take = ["--take", "dark", "--take", "even", "--take", "input", "--take", "4"]
        chain = steps(*self.chain, "formula expression=a*2")
        self.call("run", "frame.npy", *chain, *take, "-o", "all.npz")
        self.call("run", "frame.npy", *chain, *take, "-o", "all.safetensors")
        expected = {
            "dark": self.dark[..., None],
            "even": self.corrected,
            "input": self.frame,
            "4": self.corrected * 2,
        }
        with self.load("all.npz") as stored:
            self.assertEqual(list(stored), list(expected))
            for name, values in expected.items():
                self.assertSame(stored[name], values)
                self.assertSame(self.result(f"all.safetensors#{name}"), values)
        data = (self.folder / "all.safetensors").read_bytes()
        header = json.loads(data[8 : 8 + struct.unpack("<Q", data[:8])[0]])
        self.assertEqual(header["__metadata__"]["tensorloupe.layout.even"], "hwc")
        self.assertEqual(header["even"]["data_offsets"][0] % 4, 0)
        self.assertRefused(
            ["run", "frame.npy", *chain, "--take", "drak", "-o", "x.npz"], "did you mean 'dark'"
        )
        self.assertRefused(
            ["run", "frame.npy", *chain, "--take", "dark", "-o", "x.npy"], "npz or safetensors"
        )

    def test_a_value_is_set_by_the_steps_name(self):
        flags = ["--set", "even.expression=a * k1 + b", "--set", "even.k1=0.5"]
        self.assertSame(
            self.result("frame.npy", *self.chain, flags=flags), self.frame * F32(0.5) + self.dark[..., None]
        )

    def test_a_record_carries_what_was_loaded(self):
        profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
        Image.fromarray(picture(2, (21, 34, 3))).save(self.folder / "tagged.png", icc_profile=profile)
        self.flat.tofile(self.folder / "flat.raw")
        chain = steps(
            "load name=dark file=dark.png",
            "load file=tagged.png",
            "load name=flat file=flat.raw raw='dtype=f32 shape=3,21,34' layout=chw",
            self.chain[2],
        )
        self.call("run", "frame.npy", *chain, "--record", "record.npz")
        self.call("compare", "frame.npy", *chain, "--against", "record.npz")
        for name in ("dark.png", "flat.raw", "tagged.png", "frame.npy"):
            (self.folder / name).unlink()
        self.assertTrue(self.answer("compare", "record.npz", "--against", "record.npz")["match"])
        self.assertSame(self.result("record.npz#step4"), self.corrected)

    def test_each_input_of_a_batch_loads_its_own_file(self):
        for seed, name in enumerate("abc"):
            self.save(f"in/{name}.npy", picture(seed))
            if name != "c":
                self.save(f"masks/{name}_mask.npy", picture(seed + 5, (12, 16)) > 127)
        chain = steps("load name=m file=masks/{name}_mask.npy", "formula from=input,m preset=mask to=u8")
        self.assertRefused(["run", "in", *chain, "-o", "out/{name}.npy"], "c_mask.npy", "2 written")
        for seed, name in enumerate("ab"):
            self.assertSame(
                self.load(f"out/{name}.npy"), picture(seed) * self.load(f"masks/{name}_mask.npy")[..., None]
            )
        self.assertRefused(
            ["run", "in", *chain, "-o", "masks/{name}_mask.npy", "--force"], "is also an input"
        )

    def test_bad_wiring_is_named(self):
        for texts, cause in [
            (["median from=nowhere"], "unknown step 'nowhere'"),
            (["median from=later", "median name=later"], "only those before it"),
            (["median name=twin", "median name=twin"], "also named 'twin'"),
            (["median name=input"], "chain's input"),
            (["median from=input,input"], "it takes 1"),
            (["formula expression=a+b"], "column 3"),
            (["load name=d file=dark.png enabled=false", "formula from=input,d"], "switched off"),
            (["crop name=c size=5", "formula from=input,c expression=a-b"], "21 rows against 5"),
            (["formula name=f", "concat from=f,input"], "try --step 'depth_convert to=f32'"),
        ]:
            self.assertRefused(["run", "frame.npy", *steps(*texts), "-o", "x.npy"], cause)

    def test_a_step_that_is_off_passes_on_its_first_input(self):
        self.assertSame(
            self.result("frame.npy", *self.chain[:2], self.chain[2] + " enabled=false"), self.frame
        )

    def test_a_division_by_zero_and_a_clip_are_noted(self):
        self.save("few.npy", np.array([[0, 1, 2, 200]], np.uint8))
        said = self.call(
            "run", "few.npy", *steps("formula expression=400/a", "formula to=u8"), "-o", "o.npy"
        ).stderr
        self.assertIn("step 1 (formula): 1 value became infinite or NaN", said)
        self.assertIn("step 2 (formula): 2 values did not fit in u8", said)


class Ranks(BranchTest):
    def test_every_rank_is_kept(self):
        for shape in [(), (7,), (4, 5, 2, 9, 11), (2, 1, 2, 1, 3, 6, 5, 3)]:
            values = RANDOM.integers(0, 200, shape).astype(np.uint8)
            self.save("in.npy", values)
            self.assertSame(self.result("in.npy"), values)
            self.assertSame(self.result("in.npy", "formula expression=a+1"), np.asarray(values + F32(1), F32))
            self.assertEqual(self.result("in.npy", "gaussian_blur").shape, shape)

    def test_four_letters_fold_the_leading_axes(self):
        values = picture(0, (4, 5, 2, 9, 11))
        self.save("in.npy", values)
        self.assertSame(self.result("in.npy", flags=["--layout", "nchw"]), values.reshape(20, 2, 9, 11))
        self.assertSame(self.result("in.npy", "transpose layout=nhwc"), values.transpose(0, 1, 3, 4, 2))

    def test_shape_operations_are_numpys(self):
        values = RANDOM.normal(size=(4, 5, 2, 9, 11)).astype(F32)
        self.save("in.npy", values)
        self.save("per_time.npy", values[:, :1, :1, :1, :1])
        self.save("gains.npy", np.array([2, 3], F32))
        for texts, expected in [
            (["slice axis=1 start=-1 stop=0 step=-2"], values[:, -1:0:-2]),
            (["slice axis=w start=3 stop=99"], values[..., 3:]),
            (["reshape shape=-1,99"], values.reshape(-1, 99)),
            (["permute axes=3,0,4,1,2"], values.transpose(3, 0, 4, 1, 2)),
            (["permute axes=n,h,w,c"], values.transpose(0, 1, 3, 4, 2)),
            (
                ["slice name=s axis=1 stop=2", "concat from=s,input axis=1"],
                np.concatenate([values[:, :2], values], 1),
            ),
            (["reduce kind=max axes=0,h"], values.max((0, 3), keepdims=True)),
            (["reduce kind=argmax axes=1"], values.argmax(1)[:, None].astype(np.int32)),
            (["reduce kind=min", "reshape shape=[]"], np.asarray(values.min())),
            (
                ["load name=t file=per_time.npy", "formula from=input,t expression=a-b"],
                values - values[:, :1, :1, :1, :1],
            ),
            (
                ["load name=g file=gains.npy layout=c", "formula from=input,g expression=a*b"],
                values * np.array([2, 3], F32)[:, None, None],
            ),
        ]:
            for device in ("cpu", "reference"):
                with self.subTest(texts=texts, device=device):
                    self.assertSame(self.result("in.npy", *texts, flags=["--device", device]), expected)

    def test_sums_stay_precise_beside_a_large_offset(self):
        values = (1e6 + RANDOM.normal(size=(700, 900, 3))).astype(F32)
        self.save("in.npy", values)
        for kind in ("sum", "mean", "std"):
            expected = getattr(values.astype(float), kind)((0, 1), keepdims=True)
            np.testing.assert_allclose(
                self.result("in.npy", f"reduce kind={kind} axes=h,w"), expected, rtol=1e-6
            )


class Tiles(BranchTest):
    def test_what_needs_far_rows_or_columns_runs_past_the_devices_memory(self):
        self.save("in.npy", picture(0, (900, 1100, 3)))
        self.save("plane.npy", picture(1, (1800, 1400)))
        self.save("vector.npy", picture(2, (3_000_001,)))
        for source, *texts in [
            ("in.npy", "orient rotate=90"),
            ("in.npy", "median", "orient rotate=270", "gaussian_blur border=wrap sigma=3"),
            ("in.npy", "pad pads=700,3,40,900 border=wrap"),
            (
                "in.npy",
                "gaussian_blur name=g",
                "median name=m from=input",
                "formula from=g,m,input expression=a-b+c",
            ),
            ("in.npy", "reduce name=mean axes=h,w", "formula from=input,mean expression=a/b"),
            ("in.npy", "reduce kind=std"),
            ("in.npy", "reshape shape=1100,900,3", "permute axes=2,1,0"),
            ("in.npy", "orient name=o flip=vertical", "concat from=input,o axis=w"),
            ("plane.npy", "color conversion=i420_to_rgb"),
            ("vector.npy", "formula expression=a+x%7", "slice start=5 step=3"),
        ]:
            with self.subTest(texts=texts):
                answer = self.answer(
                    "run", source, *steps(*texts), "--device-memory", "2", "-o", "tiled.npy", "--force"
                )
                self.assertGreater(answer["files"][0]["tiles"], 1)
                self.assertSame(self.load("tiled.npy"), self.result(source, *texts))


if __name__ == "__main__":
    unittest.main()

"""The Python package, as the build folder has it."""

import inspect
import json
import multiprocessing
import os
import pickle
import signal
import threading
import time
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from PIL import Image

import tensorloupe as tl
from program import EXAMPLES, ProgramTest, blocks, picture, steps

CHAIN = tl.Pipeline().gaussian_blur(sigma=2).normalize(preset="imagenet")
SWAP = tl.Pipeline().channels()


class OnlyDlpack:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self):
        return self.array.__dlpack__()

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def in_child(device):
    try:
        return SWAP.run(picture(), device)
    except RuntimeError as error:
        return str(error)


class PackageTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        caught = warnings.catch_warnings()
        caught.__enter__()
        self.addCleanup(caught.__exit__)
        warnings.simplefilter("error")

    def assertSame(self, actual, expected):
        np.testing.assert_array_equal(actual, expected, strict=True)


class Running(PackageTest):
    def test_a_file_gives_the_bytes_of_the_command_with_its_alpha(self):
        Image.fromarray(picture(shape=(12, 16, 4))).save("a.png")
        self.call("run", "a.png", *steps("gaussian_blur sigma=2", "normalize preset=imagenet"), "-o", "b.npy")
        x = tl.load("a.png")
        self.assertSame(x, picture(shape=(12, 16, 4)))
        for result in (CHAIN.run(x), CHAIN.run("a.png"), CHAIN.run(x.copy(), alpha="straight")):
            self.assertSame(result, np.load("b.npy"))

    def test_any_strides_byte_order_and_dlpack(self):
        base = picture(shape=(24, 32, 3)).astype(np.uint16)
        unaligned = np.frombuffer(b"-" + base.tobytes(), np.uint16, offset=1).reshape(base.shape)
        views = [
            base[::-2, 3:9],
            base[..., ::-1],
            np.asfortranarray(base),
            np.broadcast_to(base[:1], base.shape),
        ]
        for view in (*views, base.astype(">u2"), unaligned):
            self.assertSame(SWAP.run(view), np.uint16(view[..., ::-1]))
        self.assertSame(SWAP.run(OnlyDlpack(base[::2])), base[::2, :, ::-1])
        self.assertSame(tl.Pipeline().reduce("max").run(np.array(3, np.float32)), np.float32(3))

    def test_a_result_is_the_callers_own(self):
        np.save("a.npy", picture())
        x = tl.load("a.npy")
        for chain in (
            tl.Pipeline(),
            tl.Pipeline().reshape(),
            tl.Pipeline().load(file="a.npy", layout="hwc").reshape(),
            SWAP,
        ):
            first = chain.run(x)
            right = first.copy()
            first[...] = 0
            self.assertSame(chain.run(x), right)
            self.assertFalse(first.any())
        x[0, 0] = 1, 2, 3
        self.assertEqual(SWAP.run(x)[0, 0].tolist(), [3, 2, 1])

    def test_a_changed_file_is_read_again(self):
        chain = (
            tl.Pipeline()
            .load(file="b.npy", layout="hwc", name="b")
            .formula("a - b", from_=["input", "b"], name="less")
        )
        for value, dtype in ((1, np.uint8), (300, np.uint16)):
            np.save("b.npy", np.full((12, 16, 3), value, dtype))
            self.assertSame(chain.run(picture(), take="less")["less"], np.float32(picture()) - value)

    def test_notes_are_warnings_at_the_callers_line(self):
        with self.assertWarnsRegex(tl.Note, r"step 1 \(formula\).*clipped") as caught:
            tl.Pipeline().formula("a * 2", to="u8").run(picture())
        self.assertEqual(caught.filename, __file__)
        with self.assertWarnsRegex(tl.Note, "f64 values are rounded to f32"):
            self.assertSame(SWAP.run(picture() / 3), np.float32(picture()[..., ::-1] / 3))

    def test_errors(self):
        for kind, words, call in [
            (ValueError, "sigma", lambda: tl.Pipeline().gaussian_blur(sigma=-1)),
            (
                ValueError,
                r'step 1 \(demosaic\).*\.step\("channels',
                lambda: tl.Pipeline().demosaic()(picture()),
            ),
            (ValueError, "layout=", lambda: CHAIN.run(picture(shape=(20, 30, 40)))),
            (ValueError, "no device 'abacus'", lambda: SWAP.run(picture(), "abacus")),
            (ValueError, "empty", lambda: SWAP.run(np.zeros((0, 3), np.uint8))),
            (ValueError, "masked", lambda: SWAP.run(np.ma.masked_less(picture(), 9))),
            (TypeError, "complex", lambda: SWAP.run(np.zeros(3, complex))),
            (FileNotFoundError, "absent.png", lambda: tl.load("absent.png")),
            (FileNotFoundError, "absent.json", lambda: tl.Pipeline.load("absent.json")),
            (ValueError, "f32", lambda: tl.save("a.png", np.float32(picture()))),
        ]:
            with self.subTest(words), self.assertRaisesRegex(kind, words):
                call()

    def test_a_loaded_kernel_needs_consent_even_after_pickling(self):
        path = EXAMPLES / "your_own_kernel.json"
        tl.Pipeline().custom_kernel(enabled=False).save("off.json")
        loaded = tl.Pipeline.load(path)
        for chain in (
            pickle.loads(pickle.dumps(loaded.crop())),
            tl.Pipeline.load("off.json").set("1.enabled=true"),
        ):
            for use in (chain.run, lambda x: tl.bench(x, chain), lambda x: tl.explain(x, chain, x)):
                self.assertRaisesRegex(ValueError, "allow_kernels=True", use, picture())
        allowed = tl.Pipeline.load(path, allow_kernels=True)
        self.assertSame(allowed.run(picture(), "cpu"), tl.Pipeline().custom_kernel().run(picture(), "cpu"))

    def test_every_operation_has_a_method_and_every_example_its_python(self):
        for operation in self.answer("ops"):
            method = getattr(tl.Pipeline(), operation["name"])
            self.assertIn(operation["help"], method.__doc__)
            names = {name.rstrip("_") for name in inspect.signature(method).parameters}
            self.assertLessEqual({each["key"] for each in operation["parameters"]}, names)
        chains = [tl.Pipeline.load(path) for path in EXAMPLES.glob("*.json")]
        odd = tl.Pipeline(layout="chw").load(file="a\"'\\\n{é}.npy").custom_kernel(global_=4, **{"lambda": 2})
        for chain in (*chains, odd):
            self.assertEqual(repr(eval(repr(chain))), repr(chain))
            self.assertEqual(pickle.loads(pickle.dumps(chain)), chain)
        self.assertEqual(eval(repr(odd)), odd)

    def test_devices_bench_and_save(self):
        self.assertEqual(
            [each.name for each in tl.devices()], [each["name"] for each in self.answer("devices")]
        )
        self.assertEqual(len(tl.bench(picture(), CHAIN, repeat=1)["steps"]), 2)
        tl.save("a.png", picture())
        self.assertSame(np.asarray(Image.open("a.png")), picture())


class Concurrency(PackageTest):
    def test_threads(self):
        def work(seed):
            return np.array_equal(
                SWAP.run(picture(seed), ("cpu", "reference")[seed % 2]), picture(seed)[..., ::-1]
            )

        with ThreadPoolExecutor(4) as pool:
            self.assertTrue(all(pool.map(work, range(200))))

    def test_another_thread_runs_meanwhile_and_a_signal_stops_the_work(self):
        endless = tl.Pipeline().median(31).median(31).median(31)
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        self.assertRaises(KeyboardInterrupt, endless.run, picture(shape=(3000, 3000, 3)), "reference")
        self.assertSame(SWAP.run(picture(), "reference"), picture()[..., ::-1])

    def test_spawned_and_forked_processes(self):
        right = SWAP.run(picture(), "cpu")
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            self.assertSame(pool.apply(SWAP.run, (picture(), "cpu")), right)
        warnings.simplefilter("ignore", DeprecationWarning)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            self.assertSame(pool.apply(in_child, ("reference",)), right)
            self.assertIn("forked", pool.apply(in_child, ("cpu",)))


class Comparing(PackageTest):
    def test_compare(self):
        a = np.float32(picture())
        b = a.copy()
        b[3, 4, 1] += 2
        found = tl.compare(a, b)
        self.assertEqual((found.match, found.max_abs, found.worst), (False, 2, (3, 4, 1)))
        self.assertIn("1 of 576 values", str(found))
        self.assertEqual(found._repr_html_().count("<img"), 3)
        self.assertTrue(tl.compare(a, b, atol=2).match)
        self.assertFalse(tl.compare(np.array([1e300]), np.array([1e200])))
        self.assertEqual(tl.compare(a, a.transpose(2, 0, 1)).verdict, "same values, other layout")

    def test_assert_close_and_explain_say_where_and_why(self):
        x = (
            tl.Pipeline()
            .resize(size=(48, 72), method="area")
            .depth_convert("u8", rescale=True)
            .run("@sample")
        )
        tl.testing.assert_close(x, x.copy())
        with self.assertRaisesRegex(AssertionError, r"(?s)largest difference is at \[.*BGR"):
            tl.testing.assert_close(x, x[..., ::-1])
        self.assertRaisesRegex(AssertionError, "cannot be compared", tl.testing.assert_close, x, x[1:])
        sky = tl.Pipeline().depth_convert("u8", rescale=True).run("@sample")[:200, :300]
        (change,) = tl.explain(np.float32(sky / 255), None, np.float32(sky / 127.5 - 1)).candidates[0].changes
        self.assertIn("symmetric", change)
        dump = np.float32(x / 127.5 - 1)
        best = tl.explain(x, tl.Pipeline().normalize(to="f32"), dump).candidates[0]
        self.assertTrue(best.match)
        np.testing.assert_allclose(best.pipeline.run(x), dump, atol=1e-6)

    def test_show_hands_the_window_its_files_and_removes_them_after_it(self):
        (self.folder / "temporary").mkdir()
        self.environment.update(QT_QPA_PLATFORM="offscreen", TMPDIR=str(self.folder / "temporary"))
        self.environment.update(XDG_CONFIG_HOME=str(self.folder), XDG_DATA_HOME=str(self.folder))
        script = """if True:
            import os, pathlib, psutil, signal, time, tensorloupe as tl
            x = tl.Pipeline().transpose("chw").run("@sample")
            tl.show(x, tl.Pipeline().crop(size=8), against=x[:, :8, :8])
            time.sleep(2)
            window = next(p for p in psutil.Process().children(True) if p.name() == "tensorloupe")
            print(*window.cmdline()[1:], sep="\\n")
            window.terminate()"""
        words = self.run_python(script).splitlines()
        self.assertIn("--layout=chw", words)
        self.assertTrue(words[-1].endswith("against.npy"), words)
        while any("tensorloupe-" in name for name in self.files("temporary")):
            time.sleep(0.05)


class Manual(PackageTest):
    def test_its_code_runs(self):
        photo = (
            tl.Pipeline()
            .resize(size=(60, 90), method="area")
            .depth_convert("u8", rescale=True)
            .run("@sample")
        )
        (self.folder / "photos").mkdir()
        for name in ("photo.png", "photos/a.png", "photos/b.png", "photos/c.png"):
            tl.save(name, photo)
        np.save("dump.npy", CHAIN.run(photo[..., ::-1]))
        np.save("dark.npy", photo // 9)
        *first, cluster = blocks("python.md", "python")
        printed = self.run_python("\n".join(first).replace("tl.show(", "# "))
        self.assertIn("BGR", printed)
        self.assertEqual(json.loads(self.run_python(cluster)), 3)
        self.assertEqual(np.load("out/a.npy").shape, (1, 3, 224, 224))


if __name__ == "__main__":
    unittest.main()

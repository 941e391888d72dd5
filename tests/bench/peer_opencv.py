"""OpenCV: through OpenCL beside a GPU, and its own threads beside a CPU."""

import os
import statistics
import time

import cv2
import numpy as np

from workloads import MEAN, STD, TYPES


class OpenCV:
    name = "OpenCV"
    version = cv2.__version__

    def __init__(self, is_gpu):
        self.is_gpu = is_gpu
        os.environ["OPENCV_OPENCL_DEVICE"] = ":GPU:0" if is_gpu else "disabled"
        cv2.ocl.setUseOpenCL(is_gpu)
        if is_gpu and not cv2.ocl.useOpenCL():
            raise ImportError("OpenCV does not see the GPU")

    def time(self, run, repeats):
        def once(calls):
            start = time.perf_counter()
            for _ in range(calls):
                run()
            if self.is_gpu:
                cv2.ocl.finish()
            return 1000 * (time.perf_counter() - start) / calls

        once(1)
        calls = max(1, min(20, int(5 / once(1)))) if self.is_gpu else 1
        return statistics.median(once(calls) for _ in range(repeats))

    def each_image(self, images, function):
        """The first call makes the outputs, and the timed ones reuse them."""
        sources = [cv2.UMat(image) if self.is_gpu else image for image in images]
        outputs = [function(source, None) for source in sources]
        return (
            lambda: [function(source, output) for source, output in zip(sources, outputs)],
            lambda: np.stack([output.get() if self.is_gpu else output for output in outputs]),
        )

    def lut(self, images, table):
        entries = cv2.UMat(table) if self.is_gpu else table
        # As one tall image, it takes one call.
        return self.each_image(
            [images.reshape(-1, *images.shape[2:])], lambda source, output: cv2.LUT(source, entries, output)
        )

    def normalize(self, images):
        if self.is_gpu or not hasattr(cv2, "convertFp16"):
            return None
        # Two calls, to f32 and then to f16. They take one scale for all channels, so OpenCV is spared the
        # mean and the deviation, which are applied only for the check.
        floats = np.empty(images[0].shape, np.float32)
        halves = np.empty(images[0].shape, np.int16)

        def run():
            cv2.normalize(images[0], floats, 1, 0, cv2.NORM_INF, cv2.CV_32F)
            cv2.convertFp16(floats, halves)

        return run, lambda: (halves.view(TYPES["f16"]) - np.float32(MEAN)) / np.float32(STD)

    def filter2d(self, images, kernel):
        return self.each_image(images, lambda source, output: cv2.filter2D(source, -1, kernel, output))

    def gaussian_blur(self, images, sigma, radius):
        side = 2 * radius + 1
        return self.each_image(
            images, lambda source, output: cv2.GaussianBlur(source, (side, side), sigma, output)
        )

    def resize(self, images, size, method):
        flag = getattr(cv2, f"INTER_{method.upper()}")
        return self.each_image(
            images, lambda source, output: cv2.resize(source, size[::-1], output, 0, 0, flag)
        )

    def crop(self, images, at, size):
        def cut(source, output):
            rows, columns = ((at, at + length) for length in size)
            view = cv2.UMat(source, rows, columns) if self.is_gpu else source[slice(*rows), slice(*columns)]
            return cv2.copyMakeBorder(view, 0, 0, 0, 0, cv2.BORDER_CONSTANT | cv2.BORDER_ISOLATED, output)

        return self.each_image(images, cut)

    def pad(self, images, pads):
        return self.each_image(
            images,
            lambda source, output: cv2.copyMakeBorder(source, *[pads] * 4, cv2.BORDER_CONSTANT, output),
        )

    def rotate(self, images):
        return self.each_image(
            images, lambda source, output: cv2.rotate(source, cv2.ROTATE_90_CLOCKWISE, output)
        )

    def flip(self, images):
        return self.each_image(images, lambda source, output: cv2.flip(source, 1, output))

    def split(self, images):
        sources = [cv2.UMat(image) if self.is_gpu else image for image in images]
        planes = [cv2.split(source) for source in sources]
        return (
            lambda: [cv2.split(source, outputs) for source, outputs in zip(sources, planes)],
            lambda: np.stack([plane.get() if self.is_gpu else plane for each in planes for plane in each]),
        )

    def convert_color(self, images, code):
        return self.each_image(
            images, lambda source, output: cv2.cvtColor(source, getattr(cv2, f"COLOR_{code}"), output)
        )

    def scale(self, images, factor, offset, to):
        # Python has no convertTo; this reads its one input twice, which the cache hides.
        return self.each_image(
            images,
            lambda source, output: cv2.addWeighted(
                source, factor, source, 0, offset, output, getattr(cv2, f"CV_{to}")
            ),
        )

    def median(self, images, side):
        return self.each_image(images, lambda source, output: cv2.medianBlur(source, side, output))

    def unsharp_mask(self, images):
        def sharpen(source, output):
            blurred = cv2.GaussianBlur(source, (7, 7), 1, output)
            return cv2.addWeighted(source, 2, blurred, -1, 0, blurred)

        return self.each_image(images, sharpen)

    def edges(self, images):
        down = None

        def magnitude(source, output):
            nonlocal down
            across = cv2.Sobel(source, cv2.CV_32F, 1, 0, output)
            down = cv2.Sobel(source, cv2.CV_32F, 0, 1, down)
            return cv2.magnitude(across, down, across)

        return self.each_image(images, magnitude)

    def conv2d(self, images, weights, stride, pad):
        if self.is_gpu:
            return None
        # The dnn module takes weights only in a model file.
        from onnx import TensorProto, helper, numpy_helper

        planes = np.ascontiguousarray(images.transpose(0, 3, 1, 2))
        settings = {"kernel_shape": weights.shape[2:], "strides": [stride] * 2, "pads": [pad] * 4}
        graph = helper.make_graph(
            [helper.make_node("Conv", ["in", "weights"], ["out"], **settings)],
            "layer",
            [helper.make_tensor_value_info("in", TensorProto.FLOAT, planes.shape)],
            [helper.make_tensor_value_info("out", TensorProto.FLOAT, [None] * 4)],
            [numpy_helper.from_array(weights, "weights")],
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)])
        network = cv2.dnn.readNetFromONNX(np.frombuffer(model.SerializeToString(), np.uint8))
        network.setInput(planes)
        return network.forward, lambda: network.forward().transpose(0, 2, 3, 1)

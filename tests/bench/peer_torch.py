"""PyTorch, eager and compiled. On a GPU its convolution is cuDNN's."""

import statistics
import time

import torch

from workloads import MEAN, STD

HEAD_START_CYCLES = 2_000_000


def time_on_gpu(run, repeats):
    """Events around launches that run back to back, queued while the GPU is kept busy, as ours are."""

    def once(calls):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        torch.cuda._sleep(HEAD_START_CYCLES)
        start.record()
        for _ in range(calls):
            run()
        end.record()
        end.synchronize()
        return start.elapsed_time(end) / calls

    once(1)
    calls = max(1, min(20, int(5 / once(1))))
    return statistics.median(once(calls) for _ in range(repeats))


class Torch:
    name = "PyTorch"
    version = torch.__version__

    def __init__(self, is_gpu):
        if is_gpu and not torch.cuda.is_available():
            raise ImportError("PyTorch does not see the GPU")
        self.device = "cuda" if is_gpu else "cpu"
        torch.set_grad_enabled(False)

    def time(self, run, repeats):
        if self.device == "cuda":
            return time_on_gpu(run, repeats)

        def once():
            start = time.perf_counter()
            run()
            return 1000 * (time.perf_counter() - start)

        once()
        return statistics.median(once() for _ in range(repeats))

    def pinned_rates(self):
        """GB/s up and down, straight from and to pinned memory."""
        host = torch.empty(400 << 20, dtype=torch.uint8, pin_memory=True)
        device = host.cuda()
        return [
            host.nbytes / 1e6 / time_on_gpu(lambda: to.copy_(source, non_blocking=True), 7)
            for to, source in ((device, host), (host, device))
        ]

    def put(self, values):
        return torch.as_tensor(values, device=self.device)

    def prepared(self, function, images):
        source = self.put(images)
        return lambda: function(source), lambda: function(source).cpu().numpy()

    def normalizer(self):
        mean, deviation = self.put(MEAN), self.put(STD)
        scale, offset = 1 / (255 * deviation), -mean / deviation
        return lambda x: torch.addcmul(offset, x, scale).half()

    def normalize(self, images):
        return self.prepared(self.normalizer(), images)

    def space_to_batch(self, images):
        return self.prepared(to_batch, images)

    def fused(self, images, table):
        entries, normalize = self.put(table), self.normalizer()
        return self.prepared(lambda x: to_batch(normalize(entries[x.int()])), images)


def to_batch(x):
    n, h, w, c = x.shape
    return x.view(n, h // 2, 2, w // 2, 2, c).permute(2, 4, 0, 1, 3, 5).reshape(4 * n, h // 2, w // 2, c)


class CompiledTorch(Torch):
    name = "torch.compile"
    normalize = space_to_batch = None

    def prepared(self, function, images):
        return super().prepared(torch.compile(function), images) if self.device == "cuda" else None


class ReplayedTorch(Torch):
    normalize = space_to_batch = fused = None
    LAUNCHES = 20

    def time(self, run, repeats):
        if self.device != "cuda":
            return super().time(run, repeats)
        # A short layer would wait for Python, so it is replayed from a graph.
        run()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            for _ in range(self.LAUNCHES):
                run()
        return time_on_gpu(graph.replay, repeats) / self.LAUNCHES


class TorchConvolution(ReplayedTorch):
    def __init__(self, is_gpu):
        super().__init__(is_gpu)
        if is_gpu:
            self.name, self.version = "cuDNN", str(torch.backends.cudnn.version())
            torch.backends.cudnn.benchmark = True
            # Ours is computed in full f32 too.
            torch.backends.cudnn.allow_tf32 = False

    def conv2d(self, images, weights, stride, pad):
        filters = self.put(weights).contiguous(memory_format=torch.channels_last)
        settings = {"stride": stride, "padding": pad, "groups": images.shape[3] // weights.shape[1]}
        return self.prepared(
            lambda x: torch.conv2d(x.permute(0, 3, 1, 2), filters, **settings).permute(0, 2, 3, 1), images
        )


class TorchProduct(ReplayedTorch):
    def __init__(self, is_gpu):
        super().__init__(is_gpu)
        if is_gpu:
            self.name, self.version = "cuBLAS", torch.version.cuda

    def matmul(self, a, b):
        right = self.put(b).squeeze((0, 1))
        return self.prepared(lambda left: left.squeeze((0, 1)) @ right, a)

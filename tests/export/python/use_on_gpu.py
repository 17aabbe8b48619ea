"""Uses the installed CUDA export `scaled` from threads, streams, CUDA graphs and torch.compile."""

import unittest
from concurrent.futures import ThreadPoolExecutor

import torch
from kevo_scaled import covers, scaled

cached = torch.ops.kevo_scaled.run_cached.default  # what ModelNew calls


class OnGpu(unittest.TestCase):
    def setUp(self) -> None:
        self.x = torch.randn(6, 16, device="cuda")[:, :8]
        self.w = torch.nn.Parameter(torch.randn(8, device="cuda"), requires_grad=False)

    def check(self, y: torch.Tensor) -> None:
        torch.testing.assert_close(y, 10 * self.x * self.w)

    def test_prepares_again_after_a_write_through_data(self) -> None:
        self.check(cached(self.x, self.w))
        self.w.data += 1
        self.check(cached(self.x, self.w))

    def test_two_threads_with_their_own_streams(self) -> None:
        def call_often(stream: torch.cuda.Stream) -> None:
            with torch.cuda.stream(stream):
                for _ in range(100):
                    self.check(cached(self.x, self.w))

        torch.cuda.synchronize()
        with ThreadPoolExecutor(2) as threads:
            list(threads.map(call_often, [torch.cuda.Stream(), torch.cuda.Stream()]))

    def test_a_cuda_graph_follows_the_weight(self) -> None:
        cached(self.x, self.w)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            y = cached(self.x, self.w)
        self.w.mul_(2)
        graph.replay()
        self.check(y)

    def test_covers_chooses_under_compile(self) -> None:
        step = torch.compile(
            lambda x, w: scaled(x, w) if covers(x, w) else x * w,
            fullgraph=True,
            backend="aot_eager",
        )
        self.check(step(self.x, self.w))
        torch.testing.assert_close(step(self.x[:5], self.w), self.x[:5] * self.w)
        self.assertFalse(covers(self.x.cpu(), self.w.cpu()))

    def test_backward_raises(self) -> None:
        with self.assertRaisesRegex(RuntimeError, "no derivative"):
            scaled(self.x, self.w.requires_grad_()).sum().backward()


if __name__ == "__main__":
    unittest.main()

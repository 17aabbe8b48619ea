"""Uses the installed exports `scaled` and `axpy_f32` as a PyTorch program would.

usage: use_operators.py COMPILE_BACKEND
"""

import sys
import unittest

import kevo_axpy_f32
import kevo_scaled
import torch
import torch._inductor.config
from kevo_axpy_f32 import axpy_f32
from kevo_scaled import prepare, scaled
from torch.fx.experimental.proxy_tensor import make_fx

BACKEND = sys.argv.pop(1)


def strided(rows: int) -> torch.Tensor:
    return torch.randn(rows, 16)[:, :8]


class Operators(unittest.TestCase):
    def setUp(self) -> None:
        self.w = torch.randn(8)

    def test_strides_prepare_and_cases(self) -> None:
        x, prepared = strided(6), prepare(self.w)
        torch.testing.assert_close(scaled(x, self.w, prepared), 10 * x * self.w)
        torch.testing.assert_close(scaled(x[:4], self.w, prepared), 100 * x[:4] * self.w)
        torch.testing.assert_close(scaled(x=x, w=self.w), 10 * x * self.w)

    def test_in_place(self) -> None:
        x, y = torch.randn(64), torch.randn(64)
        expected, version = y + 2.5 * x, y._version
        self.assertIsNone(axpy_f32(x, y, 2.5))
        torch.testing.assert_close(y, expected)
        self.assertGreater(y._version, version)

    def test_refusals_name_the_cause(self) -> None:
        x, w = strided(6), self.w
        for arguments, cause in [
            ((x.contiguous(), w), r"strides \[8, 1\], and must be .* strides \[16, 1\]"),
            ((x.double(), w), "x is torch.float64"),
            ((x[0], w), r"x must have the shape \[ROWS, COLS\]"),
            ((x, w[:4]), r"w is torch.float32 \[4\]"),
            ((strided(66), w), "ROWS is 66, not 2 to 64 in steps of 2"),
            ((x[:0], w), "ROWS is 0"),
            ((torch.randn(6, 16)[:, 1:9], w), "x is not aligned to 8 bytes"),
            ((x, w, torch.empty(1, dtype=torch.uint8)), "not what prepare returns"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(kevo_scaled.NotCovered, cause):
                scaled(*arguments)
            self.assertFalse(kevo_scaled.covers(*arguments), cause)
        self.assertTrue(kevo_scaled.covers(x, w=w))
        y = torch.ones(8)
        with self.assertRaisesRegex(kevo_axpy_f32.NotCovered, "alpha is 4.0, not 1.0 to 3.0"):
            axpy_f32(torch.ones(8), y, 4.0)
        with self.assertRaisesRegex(kevo_axpy_f32.NotCovered, "y overlaps"):
            axpy_f32(y, y, 2.0)
        self.assertEqual(y.tolist(), [1] * 8)

    def test_every_way_to_call_it_agrees(self) -> None:
        x, run = strided(6), torch.ops.kevo_scaled.run
        for mode in (torch.enable_grad, torch.inference_mode, lambda: torch.device("cpu")):
            for call in (scaled, run):
                with self.subTest(mode=mode, call=call), mode():
                    torch.testing.assert_close(call(x, self.w, None), 10 * x * self.w)
                    self.assertRaises(kevo_scaled.NotCovered, call, x[:5], self.w)
        traced = make_fx(lambda x, w: scaled(x, w))(x, self.w)
        self.assertIn(scaled, [node.target for node in traced.graph.nodes])

    def test_a_call_keeps_no_tensor(self) -> None:
        x, prepared = strided(6), prepare(self.w)
        y = scaled(x, self.w, prepared)
        self.assertRaises(kevo_scaled.NotCovered, scaled, x, self.w[:4], prepared)
        self.assertEqual([each._use_count() for each in (x, prepared, y)], [1, 1, 1])

    def test_partial_overlap_is_refused(self) -> None:
        line = torch.ones(16)
        for x, y in [(line[:8], line[4:12]), (line[4:12], line[:8])]:
            self.assertFalse(kevo_axpy_f32.covers(x, y, 2.0))
            with self.assertRaisesRegex(kevo_axpy_f32.NotCovered, "y overlaps x"):
                axpy_f32(x, y, 2.0)
        self.assertTrue(kevo_axpy_f32.covers(line[:8], line[8:], 2.0))
        axpy_f32(line[:8], line[8:], 2.0)
        self.assertEqual(line.tolist(), [1] * 8 + [3] * 8)

    def test_every_kind_of_derivative_raises(self) -> None:
        x = strided(6)

        def returning(w: torch.Tensor) -> torch.Tensor:
            return (w + scaled(x, w, prepare(w))).sum()

        def updating(w: torch.Tensor) -> torch.Tensor:
            total = torch.ones(8)
            axpy_f32(w, total, 2.0)
            return (w + total).sum()

        def updated(w: torch.Tensor) -> torch.Tensor:
            total = w * 2
            axpy_f32(torch.ones(8), total, 2.0)
            return total.sum()

        for loss in (returning, updating, updated):
            for run in (loss, torch.compile(loss, fullgraph=True, backend=BACKEND)):
                result = run(self.w.clone().requires_grad_())
                torch.testing.assert_close(result, loss(self.w))
                with self.subTest(run), self.assertRaisesRegex(RuntimeError, "no derivative"):
                    result.backward()
            with self.subTest(loss), self.assertRaisesRegex(RuntimeError, "no derivative"):
                torch.func.jvp(loss, (self.w,), (self.w,))
            with self.subTest(loss), self.assertRaisesRegex(RuntimeError, "no derivative"):
                torch.func.grad(loss)(self.w)

    def test_covers_chooses_under_compile(self) -> None:
        def step(wide: torch.Tensor, w: torch.Tensor) -> torch.Tensor:
            x = wide[:, :8]
            return scaled(x, w) if kevo_scaled.covers(x, w) else x * w

        compiled = torch.compile(step, fullgraph=True, backend=BACKEND, dynamic=True)
        for rows, factor in [(6, 10), (66, 1), (10, 10), (7, 1), (100, 1)]:
            wide = torch.randn(rows, 16)
            torch.testing.assert_close(compiled(wide, self.w), factor * wide[:, :8] * self.w)
        wide, w = torch.randn(6, 16), self.w.clone().requires_grad_()
        compiled(wide, w).sum().backward()
        torch.testing.assert_close(w.grad, wide[:, :8].sum(0))

    def test_pytorch_accepts_the_registration(self) -> None:
        # Its other checks clone the inputs, which loses their strides.
        checks = ("test_schema", "test_faketensor")
        torch.library.opcheck(scaled, (strided(6), self.w, prepare(self.w)), test_utils=checks)
        torch.library.opcheck(axpy_f32, (torch.randn(8), torch.randn(8), 2.0))

    def test_inductor_meets_no_operator_that_is_new_to_it(self) -> None:
        # With this setting it raises where it would print the arguments.
        with torch._inductor.config.patch(implicit_fallbacks=False, fx_graph_cache=False):
            compiled = torch.compile(lambda x, w: scaled(x, w, prepare(w)), fullgraph=True)
            x = strided(6)
            torch.testing.assert_close(compiled(x, self.w), 10 * x * self.w)

    def test_compiles_whole_for_any_rows(self) -> None:
        def step(wide: torch.Tensor, w: torch.Tensor, total: torch.Tensor) -> torch.Tensor:
            y = scaled(wide[:, :8], w, prepare(w))
            axpy_f32(y.flatten(), total, 2.0)
            return y

        compiled = torch.compile(step, fullgraph=True, backend=BACKEND)
        for rows in (6, 10, 64):
            wide, total = torch.randn(rows, 16), torch.ones(rows * 8)
            expected = 10 * wide[:, :8] * self.w
            torch.testing.assert_close(compiled(wide, self.w, total), expected)
            torch.testing.assert_close(total, 1 + 2 * expected.flatten())


if __name__ == "__main__":
    unittest.main()

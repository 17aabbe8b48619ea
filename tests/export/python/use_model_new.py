"""Loads ModelNew as an evaluator does: from a string, among the original's globals.

usage: use_model_new.py MODEL_NEW
"""

import ctypes
import io
import sys
import unittest
from pathlib import Path
from typing import Any

import torch

SOURCE = Path(sys.argv.pop(1)).read_text("utf-8")


def built(scope: dict[str, Any], name: str) -> torch.nn.Module:
    torch.manual_seed(42)
    return scope[name](*scope["get_init_inputs"]())


class ModelNew(unittest.TestCase):
    def setUp(self) -> None:
        self.scope: dict[str, Any] = {}
        exec(Path(__file__).with_name("model.py").read_text("utf-8"), self.scope)
        self.before = {name: value for name, value in self.scope.items() if name != "__doc__"}
        exec(SOURCE, self.scope)
        self.old, self.new = built(self.scope, "Model"), built(self.scope, "ModelNew")
        self.inputs = (torch.randn(16)[::2], torch.randn(8) > 0, 1.5, 0)

    def test_leaves_the_original_alone(self) -> None:
        self.assertTrue(all(self.scope[name] is value for name, value in self.before.items()))

    def test_agrees_in_eval_mode(self) -> None:
        torch.testing.assert_close(self.new.state_dict(), self.old.state_dict())
        expected = self.old.eval()(*self.inputs)
        torch.testing.assert_close(self.new.eval()(*self.inputs), expected)
        compiled = torch.compile(self.new, fullgraph=True, backend="aot_eager")
        torch.testing.assert_close(compiled(*self.inputs), expected)

    def test_a_compiler_meets_no_view_of_a_mask(self) -> None:
        traced = torch._dynamo.explain(self.new.eval())(*self.inputs)
        self.assertNotIn(".view(", traced.graphs[0].code)

    def test_warns_in_training_mode(self) -> None:
        with self.assertWarnsRegex(UserWarning, "eval mode"):
            self.new(*self.inputs)

    def test_refuses_another_literal(self) -> None:
        with self.assertRaisesRegex(RuntimeError, "argument 4 fixed at 0"):
            self.new.eval()(*self.inputs[:3], -1)

    def test_refuses_other_constructor_arguments(self) -> None:
        new, options = self.scope["ModelNew"], self.scope["Options"]
        new(features=8, drop=0.5, options=options(1e-6))
        for arguments, cause in [
            ((4, options(1e-6)), "features = 8, not 4"),
            ((8, options(1e-5)), "options"),
            ((8, options(1e-6), 0.1), "drop = 0.5, not 0.1"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(RuntimeError, cause):
                new(*arguments)

    def test_backward_raises(self) -> None:
        for module in (self.new.eval(), torch.compile(self.new, backend="aot_eager")):
            y, _ = module(*self.inputs)
            with self.assertRaisesRegex(RuntimeError, "no derivative"):
                y.sum().backward()

    def test_prepares_once_for_each_value_of_the_weight(self) -> None:
        libc = ctypes.CDLL(None)

        def prepares(module: Any) -> bool:
            libc.unsetenv(b"PREPARED")
            self.old.load_state_dict(self.new.state_dict())
            torch.testing.assert_close(module(*self.inputs), self.old.eval()(*self.inputs))
            return bool(libc.getenv(b"PREPARED"))

        layer = self.new.eval().layers[0]
        for module in (self.new, torch.compile(self.new, fullgraph=True, backend="aot_eager")):
            for change in (
                lambda: layer.weight.mul_(2),
                lambda: layer.weight.detach().numpy().fill(3),
                lambda: setattr(layer, "weight", torch.nn.Parameter(torch.randn(8))),
            ):
                with torch.no_grad():
                    change()
                    self.assertEqual([prepares(module), prepares(module)], [True, False])

    def test_prepares_again_after_a_fused_step(self) -> None:
        """Which leaves the version alone. With no learning rate, the values tell nothing either."""
        libc, weight = ctypes.CDLL(None), self.new.eval().layers[0].weight
        self.new(*self.inputs)
        weight.grad = torch.ones(8)
        torch.optim.Adam([weight], lr=0, fused=True).step()
        libc.unsetenv(b"PREPARED")
        self.new(*self.inputs)
        self.assertTrue(libc.getenv(b"PREPARED"))

    def test_copies_a_misaligned_input(self) -> None:
        self.inputs = (torch.randn(9)[1:], *self.inputs[1:])
        with torch.no_grad():
            torch.testing.assert_close(self.new.eval()(*self.inputs), self.old.eval()(*self.inputs))

    def test_counts_a_write_through_data(self) -> None:
        weight = self.new.eval().layers[0].weight
        self.new(*self.inputs)
        version = weight._version
        weight.data[0] = 1
        self.assertEqual(weight._version, version + 1)
        weight.data = weight.data
        self.assertEqual(weight._version, version + 2)
        saved = io.BytesIO()
        torch.save(weight, saved)
        saved.seek(0)
        self.assertIs(type(torch.load(saved)), torch.nn.Parameter)


if __name__ == "__main__":
    unittest.main()

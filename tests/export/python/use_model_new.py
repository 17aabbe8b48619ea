"""Loads ModelNew as an evaluator does: from a string, among the original's globals.

usage: use_model_new.py MODEL_NEW
"""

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

    def test_warns_in_training_mode(self) -> None:
        with self.assertWarnsRegex(UserWarning, "eval mode"):
            self.new(*self.inputs)

    def test_refuses_another_literal(self) -> None:
        with self.assertRaisesRegex(RuntimeError, "argument 4 fixed at 0"):
            self.new.eval()(*self.inputs[:3], -1)


if __name__ == "__main__":
    unittest.main()

"""How the functions of an inputs.py are called."""

import os
import sys
import types
import unittest
from unittest import mock

import torch
from kevo_bridge import Mistake
from kevo_bridge.calls import Call, Operand
from kevo_bridge.inputs import rewritten_inputs, run_generator
from kevo_bridge.serving import leave_nvidias_tools


class Generators(unittest.TestCase):
    def define(self, **functions):
        self.enterContext(mock.patch.dict(sys.modules, inputs=types.SimpleNamespace(**functions)))

    def generated(self, function, dynamic=()):
        """The i8 input `k`, of five elements."""
        self.define(inputs=function)
        facts = {"name": "k", "type": "i8", "declared": "i8", "shape": [5], "strides": [1]}
        operand = Operand(facts | {"output": False}, torch.zeros(5, dtype=torch.uint8))
        request = {"seed": 9, "timed": True, "dims": {"N": 5}, "dynamic": dynamic}
        run_generator("inputs", Call([operand], {"gain": 2}), request)
        return operand.tensor.tolist()

    def test_they_run_outside_the_tool_that_watches_the_worker(self):
        tool = {"CUDA_INJECTION64_PATH": "tool.so", "NV_SANITIZER_INJECTION_PORT_BASE": "1"}
        with mock.patch.dict(os.environ, tool | {"CUDA_VISIBLE_DEVICES": "1"}, clear=True):
            leave_nvidias_tools()
            self.assertEqual(dict(os.environ), {"CUDA_VISIBLE_DEVICES": "1"})

    def test_it_gets_what_it_names(self):
        def inputs(k, N, gain, seed, timed):
            k[:4] = torch.tensor([N, gain, seed, timed])

        self.assertEqual(self.generated(inputs), [5, 2, 9, 1, 0])

    def test_values_for_one_size_are_cut_or_repeated_only_along_dynamic_dims(self):
        self.assertEqual(self.generated(lambda k: {"k": [1, 2]}, ["N"]), [1, 2, 1, 2, 1])
        for function, dynamic in [(lambda k: {"k": [1]}, []), (lambda k, N: {"k": [1]}, ["N"])]:
            with self.assertRaisesRegex(Mistake, r"shape \[1\], and problem.toml says \[5\]"):
                self.generated(function, dynamic)

    def test_mistakes_are_named(self):
        for words, function in [
            ("takes n, which is no input", lambda k, n: None),
            ("must return a dict", lambda k: k + 1),
            ("returns 'j'", lambda k: {"j": k}),
            ("i8 cannot hold", lambda k: {"k": [200] * 5}),
            ("i8 cannot hold", lambda k: {"k": [0.5] * 5}),
        ]:
            with self.subTest(words), self.assertRaisesRegex(Mistake, words):
                self.generated(function)

    def test_a_function_that_would_never_run_is_refused(self):
        for words, functions in [
            ("needs a function", {"make": lambda k: None}),
            ("takes no input", {"inputs": lambda seed: None}),
            ("with a `def`", {"example": lambda: {}}),
        ]:
            self.define(**functions)
            with self.subTest(words), self.assertRaisesRegex(Mistake, words):
                rewritten_inputs({"inputs": ["k"], "example": False})

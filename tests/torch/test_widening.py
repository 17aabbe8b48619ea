"""The truth is computed in float64, and keeps what the code means by its types."""

import unittest

import torch
from kevo_bridge.widening import Widening
from torch import nn

SCRATCH = torch.zeros(4, 64)


def truth(function, x, precision="fp32"):
    wide = x.double()
    with torch.no_grad(), Widening([(wide, x.dtype)], precision):
        result = function(wide)
    return result.double()


def accumulated(x):
    total = torch.zeros(2, *x.shape)
    total[1] += x.float() / 3
    return total.to(x).sum(0) / 7


class Truth(unittest.TestCase):
    x = torch.randn(4, 64, generator=torch.Generator().manual_seed(1))

    def test_meant_roundings_give_pytorchs_own_bits(self):
        for function in [
            lambda x: x - x.half().float(),
            lambda x: x.to(torch.bfloat16).to(x.dtype),
            lambda x: x.type_as(torch.zeros(1, dtype=torch.half)),
            lambda x: x.to(torch.float8_e4m3fn).float(),
            lambda x: (x.view(torch.int32) & -4096).view(torch.float32),
            lambda x: (torch.arange(5000) * 0.7).floor(),
            lambda x: torch.outer(torch.arange(9000.0), 1 / torch.arange(1, 9)),
            lambda x: x.masked_fill(x < 0, torch.finfo(x.dtype).min),
            lambda x: (x / 0).nan_to_num(),
        ]:
            with self.subTest(function.__code__.co_firstlineno):
                self.assertTrue(torch.equal(truth(function, self.x), function(self.x).double()))

    def test_an_epsilon_is_the_declared_types(self):
        for dtype in (torch.float32, torch.bfloat16):
            x = (self.x * 1e-5).to(dtype)
            for function in [
                nn.RMSNorm(64, dtype=dtype),
                lambda x: x / (x.abs() + torch.finfo(x.dtype).eps),
                lambda x: x / (x.abs() + torch.finfo((2 * x.float()).dtype).eps),
            ]:
                expected = function(x).double()
                torch.testing.assert_close(truth(function, x), expected, rtol=0.02, atol=0)

    def test_nothing_else_costs_precision(self):
        for function, expected in [
            (accumulated, self.x.double() / 3 / 7),
            (lambda x: SCRATCH.copy_(x / 3) / 7, self.x.double() / 3 / 7),
            (lambda x: (x / 3).softmax(1, dtype=torch.float32), (self.x.double() / 3).softmax(1)),
            (torch.func.grad(lambda x: x.float().sin().sum()), self.x.double().cos()),
        ]:
            with self.subTest(function):
                self.assertTrue(torch.equal(truth(function, self.x), expected))
        self.assertEqual(SCRATCH.dtype, torch.float32)

    def test_a_cast_within_the_precision_class_is_dropped(self):
        result = truth(lambda x: (x.float() / 3).to(x.dtype), self.x.bfloat16(), "bf16")
        self.assertTrue(torch.equal(result, self.x.bfloat16().double() / 3))

    def test_pytorchs_own_layers_run(self):
        for layer in [
            nn.TransformerEncoderLayer(64, 4, 32, batch_first=True).eval(),
            nn.Sequential(nn.Conv1d(4, 4, 3), nn.InstanceNorm1d(4), nn.GELU()),
            nn.GRUCell(64, 8),
        ]:
            with self.subTest(layer):
                x = self.x if isinstance(layer, nn.GRUCell) else self.x[None]
                result = truth(layer, x)
                torch.testing.assert_close(result, layer.double()(x.double()), rtol=0, atol=1e-13)

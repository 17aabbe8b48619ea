"""Calls the exports of the two examples as their harnesses would."""

import runpy
import sys
import unittest

import torch

check = unittest.TestCase()
submission, solution = map(runpy.run_path, sys.argv[1:])

x = torch.arange(48.0).view(16, 3).T
assert submission["custom_kernel"]((x, torch.empty(3))).tolist() == [360, 376, 392]
with check.assertRaisesRegex(RuntimeError, "only for the dims and scalars of its problem's cases"):
    submission["custom_kernel"]((torch.ones(16, 5).T, torch.empty(5)))

x, keep = torch.tensor([[10.0, -20.0]] * 8).T, torch.tensor([[True], [False]])
y, positive = solution["run"](x, 0.1, keep)
assert y.tolist() == [[1] * 8, [0] * 8]
assert positive.dtype == torch.bool and positive.tolist() == [True, False]
assert not solution["_kevo"].covers(x.contiguous(), keep.view(torch.uint8), 3.0)
with check.assertRaisesRegex(RuntimeError, "problem's cases"):
    solution["run"](x, 3.0, keep)

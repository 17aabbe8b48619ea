"""The references of the built-in problems that are written in PyTorch, at tiny sizes, against
computations that share nothing with them. Their inputs.py and baseline.py run too."""

import importlib
import inspect
import itertools
import math
import sys
import tomllib
import unittest
from pathlib import Path
from unittest import mock

import torch
import torch.nn.functional as F
from kevo_bridge.calls import TYPE_NAMES, Call, Operand
from kevo_bridge.inputs import run_generator
from kevo_bridge.truth import run_reference

PROBLEMS = Path(__file__).parents[2] / "etc/problems"


def attend(scores, values):
    return scores.softmax(0) @ values


def tokens_of(cache, pages, length):
    return torch.cat([cache[page] for page in pages], -2)[..., :length, :]


def gqa_prefill(q, k, v):
    out = torch.empty_like(q)
    for b, t, h in itertools.product(*map(range, q.shape[:3])):
        shared = h * k.shape[2] // q.shape[2]
        scores = k[b, : t + 1, shared] @ q[b, t, h] / math.sqrt(q.shape[3])
        out[b, t, h] = attend(scores, v[b, : t + 1, shared])
    return [out]


def paged_decode(q, k_cache, v_cache, page_table, lengths):
    rows = []
    for query, pages, length in zip(q, page_table, lengths, strict=True):
        k, v = (tokens_of(cache, pages, length)[None] for cache in (k_cache, v_cache))
        rows.append(F.scaled_dot_product_attention(query[None, :, None], k, v, enable_gqa=True))
    return [torch.cat(rows)[:, :, 0]]


def mla_decode(q_latent, q_rope, latent_cache, rope_cache, page_table, lengths):
    out = torch.empty_like(q_latent)
    q, cache = torch.cat([q_latent, q_rope], -1), torch.cat([latent_cache, rope_cache], -1)
    for s, h in itertools.product(*map(range, q.shape[:2])):
        keys = tokens_of(cache, page_table[s], lengths[s])
        out[s, h] = attend(keys @ q[s, h] / math.sqrt(192), keys[:, : out.shape[2]])
    return [out]


def fp8_gemm(x, x_scale, w, w_scale):
    block = x.shape[1] // x_scale.shape[1]
    y = 0
    for b, (xs, ws) in enumerate(zip(x.split(block, 1), w.split(block, 1), strict=True)):
        y = y + xs @ ws.T * torch.outer(x_scale[:, b], w_scale[:, b].repeat_interleave(block))
    return [y]


def moe_layer(x, router_logits, w_gate_up, w_down):
    y, inner = torch.zeros_like(x), w_down.shape[2]
    for t, logits in enumerate(router_logits):
        experts = sorted(range(len(logits)), key=lambda e: (-logits[e], e))[:8]
        for e, share in zip(experts, logits[experts].softmax(0), strict=True):
            gate, up = w_gate_up[e, :inner] @ x[t], w_gate_up[e, inner:] @ x[t]
            y[t] += share * (w_down[e] @ (gate * gate.sigmoid() * up))
    return [y]


def int4_gemm(x, packed, scales, zeros):
    group, y = x.shape[1] // scales.shape[1], x.new_zeros(len(x), len(packed))
    for n, k in itertools.product(range(len(packed)), range(x.shape[1])):
        code = divmod(int(packed[n, k // 2]), 16)[k % 2]
        y[:, n] += x[:, k] * ((code - 8) * scales[n, k // group] + zeros[n, k // group])
    return [y]


def linear_cross_entropy(x, w, labels):
    with torch.enable_grad():
        x, w = x.clone().requires_grad_(), w.clone().requires_grad_()
        losses = F.cross_entropy(x @ w.T, labels, reduction="none")
        return [losses.detach(), *torch.autograd.grad(losses.sum(), (x, w))]


def gated_linear_attention(q, k, v, g):
    out, state = torch.empty_like(v), 0
    for t in range(q.shape[1]):
        state = g[:, t, :, :, None].exp() * state + k[:, t, :, :, None] * v[:, t, :, None, :]
        out[:, t] = (q[:, t, :, :, None] * state).sum(2) / math.sqrt(q.shape[3])
    return [out]


def top_k_top_p(logits, top_k, top_p):
    out = torch.zeros_like(logits)
    for row, result, k, p in zip(logits, out, top_k, top_p, strict=True):
        shares = row.exp() * (row >= sorted(row.tolist())[-k])
        mass_above = (shares * (row > row[:, None])).sum(1) / shares.sum()
        result += shares * (mass_above < p)
    return [out / out.sum(1, keepdim=True)]


SIZES = {
    gqa_prefill: dict(BATCH=2, TOKENS=11, HEADS=6, KV_HEADS=2, HEAD_DIM=8),
    paged_decode: dict(SEQS=5, MEAN_PAGES=3, HEADS=6, KV_HEADS=2, HEAD_DIM=8, PAGE_TOKENS=4),
    mla_decode: dict(SEQS=4, MEAN_PAGES=3, HEADS=3, LATENT=8, ROPE=4, PAGE_TOKENS=4),
    fp8_gemm: dict(M=5, N=8, K=12, BLOCK=4),
    moe_layer: dict(TOKENS=7, HIDDEN=16, INNER=8, EXPERTS=20),
    int4_gemm: dict(M=3, N=5, K=12, GROUP=4),
    linear_cross_entropy: dict(TOKENS=10, HIDDEN=8, VOCABULARY=13),
    gated_linear_attention: dict(BATCH=2, TOKENS=300, HEADS=2, HEAD_DIM=4),
    top_k_top_p: dict(ROWS=3, VOCABULARY=1100),
}


def operand(table, values, is_output, wide):
    """As the worker stages it."""
    held = "f64" if wide and values.is_floating_point() else table["type"]
    values = values.to(getattr(torch, TYPE_NAMES[held])).contiguous()
    facts = dict(name=table["name"], type=held, declared=table["type"], output=is_output)
    facts |= dict(shape=list(values.shape), strides=values.stride(), writable=is_output)
    return Operand(facts, values.flatten().view(torch.uint8))


class Tiny:
    """One problem at its tiny sizes."""

    def __init__(self, name, dims, timed):
        self.folder, self.dims = PROBLEMS / name, dims
        self.settings = tomllib.loads((self.folder / "problem.toml").read_text())
        self.values = {table["name"]: self.draw(table, timed) for table in self.settings["inputs"]}
        if (self.folder / "inputs.py").exists():
            inputs = self.call(wide=False).inputs
            taken = inspect.signature(importlib.import_module("inputs").inputs).parameters
            request = dict(seed=1, timed=timed, dims=dims, dynamic=[])
            run_generator("inputs", Call([o for o in inputs if o.name in taken], {}), request)
            self.values = {each.name: each.tensor for each in inputs}

    def evaluate(self, formulas):
        return [eval(str(each).replace("/", "//"), {}, self.dims) for each in formulas]

    def draw(self, table, timed):
        shape, dtype = self.evaluate(table["shape"]), getattr(torch, TYPE_NAMES[table["type"]])
        if "range" not in table:
            values = torch.randn(shape)
            return (values if timed else (2 * values).round() / 2).to(dtype)  # full of ties
        low, high = self.evaluate(table["range"])
        if dtype.is_floating_point:
            return torch.empty(shape).uniform_(low, high).to(dtype)
        return torch.randint(low, high + 1, shape, dtype=dtype)

    def call(self, wide):
        inputs = [operand(t, self.values[t["name"]], False, wide) for t in self.settings["inputs"]]
        outputs = [
            operand(t, torch.zeros(self.evaluate(t["shape"])), True, wide)
            for t in self.settings["outputs"]
        ]
        return Call(inputs + outputs, {})

    def results(self, wide, variant="plain"):
        module, call = importlib.import_module("reference"), self.call(wide)
        module.ROWS_AT_ONCE = 4
        run_reference(module.reference, call, self.settings["precision"], variant)
        return [output.tensor for output in call.outputs]


class Suite(unittest.TestCase):
    def assert_near(self, results, truths, tolerance):
        for result, truth in zip(results, truths, strict=True):
            self.assertLess((result.double() - truth).norm(), tolerance * truth.norm())

    def check(self, independent, timed):
        tiny = Tiny(independent.__name__, SIZES[independent], timed)
        for table in tiny.settings["inputs"]:
            low, high = tiny.evaluate(table.get("range", [-100, 100]))
            values = tiny.values[table["name"]].double()
            self.assertTrue(low <= values.min() and values.max() <= high, table["name"])
        if timed and "page_table" in tiny.values:  # each page is read once, as the floor assumes
            table, lengths = tiny.values["page_table"], tiny.values["lengths"]
            used = table[torch.arange(table.shape[1]) * tiny.dims["PAGE_TOKENS"] < lengths[:, None]]
            self.assertEqual(sorted(used.tolist()), list(range(table.numel() // 2)))
        truths = independent(**tiny.call(wide=True).arguments)
        self.assert_near(tiny.results(wide=True), truths, 1e-12)
        if not timed:
            return
        self.assert_near(tiny.results(wide=True, variant="perturbed"), truths, 1e-8)
        rounding = 0.02 if tiny.settings["precision"] == "bf16" else 1e-5
        self.assert_near(tiny.results(wide=False), truths, rounding)
        if (tiny.folder / "baseline.py").exists():
            call = tiny.call(wide=False)
            call.store(importlib.import_module("baseline").baseline(**call.arguments))
            self.assert_near([output.tensor for output in call.outputs], truths, rounding)

    def test_references(self):
        torch.manual_seed(0)
        for independent, timed in itertools.product(SIZES, (True, False)):
            self.forget_modules()
            with (
                self.subTest(independent.__name__, timed=timed),
                mock.patch.object(sys, "path", [str(PROBLEMS / independent.__name__), *sys.path]),
                torch.no_grad(),
            ):
                self.check(independent, timed)
        self.forget_modules()

    def forget_modules(self):
        for name in ("reference", "baseline", "inputs"):
            sys.modules.pop(name, None)

"""State that forward changes, and tensors that are neither parameters nor buffers."""

import torch
from imported import ImporterTest, module
from kevo_bridge.widening import Widening

BUFFER = "self.register_buffer('s', torch.zeros(8, 16))"


def with_steps(steps, result, parts=BUFFER, top=""):
    text = module(result, parts=parts, top=top)
    return text.replace(
        "        return", "".join(f"        {s}\n" for s in steps) + "        return"
    )


class State(ImporterTest):
    def truth(self, **given):
        reference = self.load("reference").reference
        with Widening([(tensor, torch.float32) for tensor in given.values()], "fp32"):
            return reference(**given)

    def test_every_kind_of_update_is_inout_and_in_the_truth(self):
        for name, steps, parts, top in [
            ("s", ["s = self.s.data.add_(x)"], BUFFER, ""),
            ("s", ["s = self.s = self.s + x"], BUFFER, ""),
            ("s", ["s = self.s.data = self.s + x"], BUFFER, ""),
            ("s", ["s = self.s = self.s + x"], "self.s = torch.zeros(8, 16)", ""),
            ("h_0", ["s = self.h[0] = self.h[0] + x"], "self.h = [torch.zeros(8, 16)]", ""),
            ("total", ["s = TOTAL.add_(x)"], "pass", "TOTAL = torch.zeros(8, 16)"),
            (
                "total",
                ["global TOTAL", "s = TOTAL = TOTAL + x"],
                "pass",
                "TOTAL = torch.ones(8, 16)",
            ),
        ]:
            with self.subTest(steps):
                self.run_import(with_steps(steps, "2 * s", parts, top), target="cpu")
                self.assertTrue(self.inputs[name].get("inout"))
                for _ in range(2):
                    x, old = torch.randn(2, 8, 16).double().unbind()
                    state = old.clone()
                    result = self.truth(x=x.clone(), **{name: state})
                    self.assertTrue(torch.equal(state, old + x) and torch.equal(result, 2 * state))

    def test_a_delay_returns_the_old_state(self):
        self.run_import(with_steps(["old, self.s = self.s, x"], "old"))
        x, state = torch.ones(8, 16).double(), torch.zeros(8, 16).double()
        self.assertEqual((self.truth(x=x, s=state).sum(), state.sum()), (0, 128))

    def test_statistics_that_an_operator_updates_unannounced_are_inout(self):
        parts = "self.n = nn.BatchNorm1d(16)"
        result = (
            "torch.batch_norm(x, None, None, n.running_mean, n.running_var, True, .1, .1, False)"
        )
        self.run_import(with_steps(["n = self.n"], result, parts))
        self.assertTrue(self.inputs["n_running_mean"]["inout"])

    def test_state_of_no_fixed_shape_is_refused_by_name(self):
        for steps, result, parts in [
            (["self.s += 1"], "x * min(self.s, 1)", "self.s = 0"),
            (["self.s = torch.cat([self.s, x])"], "x + self.s.sum()", BUFFER),
            (["self.s.append(x)"], "x + self.s[0]", "self.s = []"),
            (["self.s = x if self.s is None else self.s + x"], "self.s * 2", "self.s = None"),
        ]:
            with self.subTest(steps):
                self.assert_refused(r"keeps self\.s\b", with_steps(steps, result, parts))

    def test_a_cache_of_a_weight_does_not_outlive_a_call(self):
        parts = "self.w = nn.Parameter(torch.ones(16)); self.twice = None"
        steps = ["if self.twice is None: self.twice = 2 * self.w"]
        self.run_import(with_steps(steps, "x * self.twice", parts))
        for value in (1, 3):
            result = self.truth(x=torch.ones(8, 16).double(), w=torch.full((16,), value).double())
            self.assertEqual(result.unique().tolist(), [2 * value])

    PLACES = [
        ("W", "pass", "W = {}"),
        ("self.bank['a'][1]", "self.bank = {{'a': (0, {})}}", ""),
        ("Kept.w", "pass", "class Kept:\n    w = {}"),
        ("weights()", "pass", "def weights(w={}):\n    return w"),
        ("self.f()", "w = {}; self.f = lambda: w", ""),
    ]

    def import_place(self, place, value):
        use, parts, top = place
        text = module(f"x @ {use}", parts=parts.format(value), top=top.format(value))
        self.run_import(text, target="cpu")

    def test_a_fixed_tensor_anywhere_stays_a_constant(self):
        x = torch.randn(8, 16).double()
        for place in self.PLACES:
            with self.subTest(place[0]):
                self.import_place(place, "torch.ones(16, 3) / 4")
                self.assertEqual(list(self.inputs), ["x"])
                self.assertTrue(torch.equal(self.truth(x=x), x @ torch.ones(16, 3).double() / 4))
                self.assertEqual(self.load("baseline").baseline(x=x.float()).dtype, torch.float32)

    def test_a_random_tensor_anywhere_becomes_an_input(self):
        x, w = torch.randn(8, 16).double(), torch.randn(16, 3).double()
        for place in self.PLACES:
            with self.subTest(place[0]):
                self.import_place(place, "torch.randn(16, 3)")
                (name,) = self.binding["held"]
                self.assertTrue(torch.equal(self.truth(x=x, **{name: w}), x @ w))
                self.assertEqual(self.load("inputs").example()[name].shape, (16, 3))

"""Generated inputs keep the structure that get_inputs() shows, and still vary."""

import inspect

import torch
from imported import ImporterTest, module
from kevo_bridge.inputs import seeded


class Structure(ImporterTest):
    def draws(self, result, given, top="", parts="pass", timed=False):
        """Eight values of `k`, as inputs.py makes them from normal ones."""
        inputs = f"torch.randn(8, 16), {given}"
        self.run_import(module(result, "x, k", inputs, parts, top), target="cpu")
        generator = self.load("inputs")
        self.example = generator.example()
        names = set(inspect.signature(generator.inputs).parameters) - {"timed"}
        drawn = []
        for seed in range(8):
            with seeded(seed):
                filled = {name: torch.randn(self.example[name].shape) for name in names}
                drawn.append(generator.inputs(**filled, timed=timed))
        self.drawn = drawn
        return [values.get("k") for values in drawn]

    def assert_varied(self, draws):
        self.assertGreater(len({str(draw.tolist()) for draw in draws}), 4)

    def assert_rearranged(self, draws):
        self.assert_varied(draws)
        own = self.example["k"].flatten().sort().values
        for draw in draws:
            self.assertTrue(torch.equal(draw.flatten().sort().values, own))

    def test_masks_keep_their_values_and_move(self):
        for result, given in [
            ("x * (k == 1)", "torch.ones(8, 16).tril(2)"),
            ("(x + k).softmax(1)", "torch.full((8, 16), -torch.inf).triu(3)"),
            ("x.masked_fill(k, 0)", "torch.arange(16) > torch.arange(8)[:, None]"),
        ]:
            with self.subTest(given):
                self.assert_rearranged(self.draws(result, given))

    def test_a_float_masks_values_are_sentinels_and_the_example_is_timed(self):
        draws = self.draws("x * (k == 1)", "torch.ones(8, 16).tril()", timed=True)
        self.assertEqual(self.inputs["k"]["sentinels"], [0, 1])
        self.assertTrue(torch.equal(draws[0], torch.ones(8, 16).tril()))

    def test_a_mask_that_keeps_everything_gets_zeros(self):
        draws = self.draws("x * k", "torch.ones(8, 16, dtype=torch.long)")
        self.assertEqual(torch.stack(draws).unique().tolist(), [0, 1])
        self.run_import(module("x * (k != 0)", "x, k", "torch.rand(64), torch.ones(64)"))
        self.assertEqual(self.inputs["k"]["sentinels"], [0, 1])
        self.run_import(module("x / k", "x, k", "torch.rand(64), torch.ones(64)"))
        self.assertEqual(self.inputs["k"]["sentinels"], [1])

    def test_a_sentinel_written_over_a_randint_survives_and_no_range_hides_it(self):
        top = "def targets():\n    k = torch.randint(16, (8,))\n    k[::3] = -7\n    return k"
        draws = self.draws("nn.functional.nll_loss(x, k, ignore_index=-7)", "targets()", top)
        self.assert_varied(draws)
        self.assertEqual(self.ranges(), {})
        self.assertTrue(all(draw[draw < 0].tolist() == [-7] * 3 for draw in draws))

    def test_a_sentinel_among_floats_is_stated(self):
        given = "torch.randn(400).index_fill(0, torch.tensor([5]), -999)"
        self.run_import(module("x.where(x != -999, 0)", inputs=given))
        self.assertEqual(self.inputs["x"]["sentinels"], [-999])

    def test_permutations_stay_permutations(self):
        for given in ("torch.randperm(16)", "torch.arange(16)", "torch.arange(16).flip(0)"):
            with self.subTest(given):
                self.assert_rearranged(self.draws("x[:, k]", given))

    def test_a_random_permutation_in_the_state_stays_one(self):
        self.draws("x[:, self.p]", "0", parts="self.register_buffer('p', torch.randperm(16))")
        for values in self.drawn:
            self.assertEqual(values["p"].sort().values.tolist(), list(range(16)))

    def test_offsets_stay_sorted_between_their_ends(self):
        draws = self.draws("x.cumsum(1)[:, k].diff()", "torch.tensor([0, 1, 3, 3, 9, 15])")
        self.assert_varied(draws)
        for draw in draws:
            self.assertEqual((draw[0], draw[-1], sorted(draw.diff())), (0, 15, [0, 1, 2, 6, 6]))

    def test_the_edges_of_a_search_stay_sorted(self):
        draws = self.draws("torch.bucketize(x, k)", "torch.linspace(-2, 2, 9)")
        self.assert_varied(draws)
        self.assertTrue(all((draw.diff() > 0).all() for draw in draws))

    def test_inputs_made_from_each_other_come_from_one_draw(self):
        given = "(n := torch.randint(1, 9, (8,))), n.cumsum(0)"
        self.run_import(module("x.sum(1) * n + k", "x, n, k", f"torch.rand(8, 2), {given}"))
        values = self.load("inputs").inputs(n=None, k=None, timed=False)
        self.assertTrue(torch.equal(values["n"].cumsum(0), values["k"]))

    def test_a_domain_is_no_narrower_than_the_operation_needs(self):
        draws = torch.stack(self.draws("k.log() * x.relu()", "torch.rand(8, 16)"))
        self.assertEqual((self.ranges(), list(self.drawn[0])), ({}, ["k"]))
        self.assertTrue(draws.min() > 0 and draws.max() > 2)
        self.draws("k.logit() * x", "torch.rand(8, 16)")
        self.assertEqual(self.ranges(), {"k": [0, 1]})
        self.draws("k.acos() * x", "torch.rand(8, 16) - 0.5")
        self.assertEqual(self.ranges(), {"k": [-1, 1]})

    def test_a_structure_that_no_rule_states_comes_from_the_example(self):
        given = "(a := torch.randn(8, 8)) @ a.T + torch.eye(8)"
        draws = self.draws("torch.linalg.cholesky(k) @ x", given)
        self.assert_varied(draws)
        self.assertTrue(all(torch.linalg.eigvalsh(draw).min() > 0 for draw in draws))

    def test_loaded_statistics_lie_within_their_range(self):
        parts = "self.n = nn.BatchNorm1d(16); self.n.running_var.copy_(torch.arange(16) * 5)"
        self.run_import(module("self.n(x)", parts=parts))
        self.assertEqual(self.ranges(), {"n_running_var": [0, 75]})

    def test_one_seed_gives_one_example_whatever_the_generator(self):
        top = "import random\ng = torch.Generator()"
        self.run_import(
            module("x.exp()", inputs="torch.rand(4, generator=g) + random.random()", top=top)
        )
        examples = []
        for seed in (1, 1, 2):
            with seeded(seed):
                examples.append(self.load("inputs").example()["x"].tolist())
        self.assertEqual(examples[0], examples[1])
        self.assertNotEqual(examples[0], examples[2])

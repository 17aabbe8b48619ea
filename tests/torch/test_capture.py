"""Captures small models, and runs them with their problems' references in place."""

import copy
import importlib.util
import tempfile
import tomllib
import unittest
from pathlib import Path
from unittest import mock

import kevo
import torch
from kevo.capturing import LeftOut
from kevo.capturing import capture as capturing
from kevo.importer import Refusal, serving
from kevo.importer.data_files import as_data_file, as_npy
from kevo.importer.expressions import express, probes
from kevo.manifest import Manifest, evaluate
from kevo.patching.patched import Patch
from kevo.patching.replacement import Replacement
from stand_in import function_of, references_in
from torch import nn


class CaptureTest(unittest.TestCase):
    def setUp(self):
        self.work = Path(self.enterContext(tempfile.TemporaryDirectory())) / "work"
        torch.manual_seed(0)
        # On a busy machine, any small region may seem too small to keep.
        self.enterContext(mock.patch.object(capturing, "LEAST_SHARE", 0))

    def capture(self, model, calls, **options):
        self.manifest = kevo.capture(model, calls, self.work, compile=False, **options)
        self.names = [region.forward.problem for region in self.manifest.regions]

    def problem(self, kind, suffix=""):
        (name,) = [name for name in self.names if kind in name]
        problem = tomllib.loads((self.work / f"{name}{suffix}/problem.toml").read_text())
        return problem | {"inputs": {table["name"]: table for table in problem["inputs"]}}


@unittest.skipUnless(importlib.util.find_spec("transformers"), "needs transformers")
class Llama(CaptureTest):
    def llama(self, layers):
        from transformers import LlamaConfig, LlamaForCausalLM

        sizes = {"vocab_size": 96, "hidden_size": 32, "intermediate_size": 48}
        heads = {"num_attention_heads": 4, "num_key_value_heads": 2}
        config = LlamaConfig(num_hidden_layers=layers, initializer_range=0.2, **sizes, **heads)
        return LlamaForCausalLM(config).eval()

    def test_a_static_cache_has_the_length_of_each_call(self):
        model = self.llama(layers=1)
        options = {"max_new_tokens": 2, "min_new_tokens": 2, "cache_implementation": "static"}
        calls = [{"input_ids": torch.randint(3, 96, (1, n))} | options for n in (12, 7)]
        before = set(vars(model))
        self.capture(model, calls, method="generate")
        attention = self.problem(next(name for name in self.names if "attention" in name))
        length = attention["inputs"]["key"]["shape"][2]
        self.assertEqual({case["dims"][length] for case in attention["cases"]}, {8, 13})
        self.assertEqual(set(vars(model)), before)

    def test_generation_is_captured_and_found_again_at_other_lengths(self):
        model = self.llama(layers=2)
        fresh = copy.deepcopy(model)
        options = {"max_new_tokens": 4, "min_new_tokens": 4, "do_sample": False}
        calls = [{"input_ids": torch.randint(3, 96, (1, n))} | options for n in (7, 12)]
        self.capture(model, calls, method="generate")

        mlp = self.problem("mlp")
        self.assertEqual(mlp["calls"], 2 * 2 * 4)  # layers, prompts and tokens
        weights = {case["dims"]["S"]: case["weight"] for case in mlp["cases"]}
        self.assertEqual(weights, {1: 12, 7: 2, 12: 2})
        self.assertEqual(mlp["flops"], f"{3 * 2 * 32 * 48} * S")
        self.assertTrue(mlp["inputs"]["down_proj_weight"]["constant"])
        self.assertIn("post_attention_layernorm_weight", mlp["inputs"])  # across modules
        self.assertEqual(self.problem("embedding")["inputs"]["indices"]["range"], [0, 95])

        options |= {"max_new_tokens": 2, "min_new_tokens": 2, "output_logits": True}
        prompt = torch.randint(3, 96, (1, 31))
        expected = fresh.generate(prompt, return_dict_in_generate=True, **options)
        with references_in(fresh, self.work) as used:
            result = fresh.generate(prompt, return_dict_in_generate=True, **options)
        torch.testing.assert_close(result.logits, expected.logits)
        self.assertEqual(set(used), set(self.names))

    def test_joined_layers_are_one_problem_and_the_ends_stay_apart(self):
        options = {"max_new_tokens": 2, "min_new_tokens": 2, "output_logits": True}
        options |= {"return_dict_in_generate": True}
        for cache in ("static", "dynamic"):
            with self.subTest(cache):
                model, own = self.llama(layers=3), options | {"cache_implementation": cache}
                calls = [{"input_ids": torch.randint(3, 96, (1, n))} | own for n in (7, 12, 9)]
                self.capture(model, calls[:2], method="generate", join=True)
                # A prompt's attention may differ from a step's, and then has its own problem.
                layers = [self.problem(name) for name in self.names if "layer" in name]
                self.assertEqual(sum(layer["calls"] for layer in layers), 2 * 2 * 2)
                self.assertEqual(self.problem("mlp")["calls"], 2 * 2)
                inputs = layers[0]["inputs"].keys()
                self.assertLess({"query", "up_proj_weight", "k_proj_weight"}, inputs)
                expected = model.generate(**calls[2])
                references = [Replacement(x, self.work, {}) for x in self.manifest.regions]
                Patch(model, Manifest.load(self.work), references).install()
                torch.testing.assert_close(model.generate(**calls[2]).logits, expected.logits)
                used = kevo.counts(model).covered
                self.assertEqual(sum(used[layer["name"]] for layer in layers), 2 * 2)
        with self.assertRaisesRegex(Refusal, "no layer of several regions repeats"):
            self.capture(self.llama(layers=1), calls[0], method="generate", join=True)

    def test_training_pairs_give_the_models_gradients(self):
        def call(*shape):
            ids = torch.randint(96, shape)
            return {"input_ids": ids, "labels": ids.where(ids > 9, -100), "use_cache": False}

        def gradients():
            return torch.autograd.grad(model(**new).loss, list(model.parameters()))

        model, new = self.llama(layers=1), call(2, 19)
        self.capture(model, [call(2, 7), call(2, 12)], train=True)
        self.assertFalse(model.training or any(x.grad is not None for x in model.parameters()))
        self.assertIn("scaled_dot_product_attention", [x.operation for x in self.manifest.left_out])
        saved = [x["name"] for x in self.problem("mlp")["outputs"] if "saved" in x["name"]]
        self.assertEqual(len(saved), 2)  # the two products before the activation
        self.assertLess(set(saved), self.problem("mlp", "_backward")["inputs"].keys())
        self.assertEqual(self.problem("lm_head")["inputs"]["target"]["sentinels"], [-100])

        def regions_checked():
            with torch.enable_grad():
                expected = gradients()
                with references_in(model.train(), self.work) as used:
                    torch.testing.assert_close(gradients(), expected)
            return used

        self.assertEqual(set(regions_checked()), set(self.names))
        model = self.llama(layers=3)
        self.capture(model, [call(2, 7), call(2, 12)], train=True, join=True)
        self.assertEqual(regions_checked()[self.problem("layer")["name"]], 2)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.norm = nn.Conv2d(4, 4, 3, 2, 1), nn.BatchNorm2d(4)

    def forward(self, x):
        y = self.norm(self.conv(x))
        y += x[:, :, ::2, ::2]
        return y.relu_()


class Branching(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(4, 4)
        self.register_buffer("total", torch.zeros(4))

    def forward(self, x):
        y = self.layer(x).tanh()
        before = self.total * 2
        self.total.add_(y.sum(0))
        if y.sum() > -100:
            return (y + before + self.total).softmax(-1)
        return y


class Modules(CaptureTest):
    def test_a_strided_convolution_has_dynamic_sides(self):
        model = Block().eval()
        self.capture(model, [(torch.randn(1, 4, side, side),) for side in (8, 11)])
        conv = self.problem("conv")
        self.assertEqual(conv["outputs"][0]["shape"], [1, 4, "(S + 1) / 2", "(S + 1) / 2"])
        self.assertIn(
            "made_positive(norm_running_var)", next(self.work.glob("*/inputs.py")).read_text()
        )
        with torch.no_grad(), references_in(model, self.work) as used:
            x = torch.randn(1, 4, 5, 5)
            torch.testing.assert_close(model(x), Block.forward(model, x))
        self.assertEqual(dict(used), {conv["name"]: 1})
        region = self.manifest.regions[0]
        shapes = [[evaluate(n, {"S": 5}) for n in x.shape] for x in region.forward.inputs]
        sizes = [evaluate(size, {"S": 5}) for size in region.sizes]
        self.assertEqual(region.bind(shapes, sizes), {"S": 5})
        self.assertIsNone(region.bind([[1, 4, 5, 6], *shapes[1:]], sizes))
        self.assertIsNone(region.bind([[1, 4, 999, 999], *shapes[1:]], sizes))

    def test_what_cannot_be_traced_is_named_and_state_is_kept(self):
        model, x = nn.Sequential(Branching()), torch.randn(3, 4)
        twin = copy.deepcopy(model)
        self.capture(model, (x,))
        self.assertEqual(model[0].total.count_nonzero(), 0)
        remark = self.manifest.untraced[0]
        self.assertEqual((remark.module, remark.operation), ("0 (Branching)", "if y.sum() > -100:"))
        self.assertEqual([remark.operation for remark in self.manifest.left_out], ["add_"])
        with torch.no_grad(), references_in(model, self.work) as used:
            torch.testing.assert_close([model(x), model(x)], [twin(x), twin(x)])
        self.assertEqual(set(used) - {None}, set(self.names))

    def test_autocast_is_written_out(self):
        model, x = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 4)), torch.randn(3, 4)
        with torch.autocast("cpu"):
            self.capture(model, (x,), train=True)
            expected = model(x)
        problem = self.problem("mlp")
        types = [table["type"] for table in (problem["inputs"]["x"], *problem["outputs"])]
        self.assertEqual((problem["precision"], types), ("bf16", ["f32", "bf16", "bf16"]))
        part = self.manifest.regions[0].forward
        named = {"x": x} | {f"the_{k.replace('.', '_')}": v for k, v in model.named_parameters()}
        result, _ = function_of(self.work, part)(*(named[each.name] for each in part.inputs))
        torch.testing.assert_close(result, expected)

    def test_a_pair_that_recomputes_saves_nothing(self):
        model, x = nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 4)), torch.randn(3, 4)
        self.capture(model, (x,), train=True, recompute=True, regions=1)
        saving, recomputing = self.manifest.regions
        self.assertEqual(recomputing.forward.problem, f"{saving.forward.problem}_recompute")
        self.assertEqual([len(each.forward.outputs) for each in (saving, recomputing)], [2, 1])

        def gradients():
            return torch.autograd.grad(model(x).square().sum(), list(model.parameters()))

        expected = gradients()
        with references_in(model, self.work) as used:
            torch.testing.assert_close(gradients(), expected)
        self.assertEqual(list(used), [recomputing.forward.problem])
        with self.assertRaisesRegex(Refusal, "capture with --train"):
            self.capture(model, (x,), recompute=True)

    def test_a_region_stays_if_its_second_pair_fails(self):
        def backward_of(seen, forward, samples, recompute, traced=capturing.backward_of):
            if recompute:
                raise LeftOut("no way")
            return traced(seen, forward, samples, recompute)

        model = nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 4))
        with mock.patch.object(capturing, "backward_of", backward_of):
            self.capture(model, (torch.randn(3, 4),), train=True, recompute=True, regions=1)
        self.assertEqual(len(self.names), 1)
        self.assertRegex(self.manifest.left_out[-1].reason, "no pair that recomputes: no way")

    def test_the_gradient_of_a_residual_is_not_copied(self):
        class Residual(nn.Linear):
            def forward(self, x, skip):
                return super().forward(x) + skip

        model = Residual(4, 5, bias=False)
        x, skip = torch.randn(3, 4, requires_grad=True), torch.randn(3, 5, requires_grad=True)
        self.capture(model, (x, skip), train=True, regions=1)
        (region,) = Manifest.load(self.work).regions
        self.assertEqual([each.shape for each in region.backward.outputs], [["3", "4"], ["5", "4"]])

        def gradients():
            return torch.autograd.grad(model(x, skip).square().sum(), [x, skip, model.weight])

        expected = gradients()
        Patch(model, self.manifest, [replacement := Replacement(region, self.work, {})]).install()
        torch.testing.assert_close(gradients(), expected)
        self.assertEqual(replacement.covered, 1)

    def test_an_error_names_the_module_and_the_operation(self):
        model = nn.Sequential(nn.Linear(4, 5), nn.Linear(4, 4))
        with self.assertRaisesRegex(Refusal, r"^1 \(Linear\), at `return F.linear.*multiplied"):
            self.capture(model, (torch.randn(3, 4),))
        with self.assertRaisesRegex(Refusal, "not a list"):
            self.capture(model, [[torch.randn(3, 4)]])
        self.assertFalse(self.work.exists())

    def test_a_capture_replaces_only_its_own_files(self):
        model = nn.Linear(4, 4)
        self.capture(model, (torch.randn(3, 4),), name="old")
        self.capture(model, (torch.randn(3, 4),))
        self.assertEqual({path.name for path in self.work.iterdir()}, {"capture.json", *self.names})
        reference = self.work / self.names[0] / "reference.py"
        reference.write_text("mine")
        with self.assertRaisesRegex(Refusal, "overwrite your edits"):
            self.capture(model, (torch.randn(3, 4),))
        (self.work / "capture.json").unlink()
        with self.assertRaisesRegex(Refusal, "no capture wrote it"):
            self.capture(model, (torch.randn(3, 4),))
        self.assertEqual(reference.read_text(), "mine")

    def test_without_data_only_masks_are_written(self):
        class Masked(nn.Linear):
            def forward(self, x, mask):
                return super().forward(x).masked_fill(mask, 0)

        call = (torch.randn(3, 4), torch.randn(3, 4) > 0)
        for data, names in [(True, {"x", "mask", "weight", "bias"}), (False, {"mask"})]:
            self.capture(Masked(4, 4), call, data=data)
            written = {path.stem.removeprefix("case1_") for path in self.work.glob("*/*.npy")}
            self.assertEqual(written, names)
        problem = self.problem("")
        self.assertEqual(list(problem["cases"][0]["files"]), ["mask"])
        self.assertNotIn("file", problem["inputs"]["weight"])

    def test_lengths_vary_after_a_product_of_flattened_rows(self):
        class Flattening(nn.Linear):  # as GPT-2's layers do
            def forward(self, x):
                rows = torch.addmm(self.bias, x.view(-1, 8), self.weight)
                y = rows.view(*x.shape[:2], 8)[:, None]
                return nn.functional.scaled_dot_product_attention(y, y, y)

        model, x = Flattening(8, 8), torch.randn(4, 7, 8)
        self.capture(model, [(torch.randn(2, 5, 8),), (torch.randn(3, 9, 8),)])
        (operand,) = self.problem("attention")["inputs"].values()
        self.assertEqual(operand["shape"], ["B", "S", 8])
        with torch.no_grad():
            expected = model(x)
            with references_in(model, self.work) as used:
                torch.testing.assert_close(model(x), expected)
        self.assertEqual(set(used), set(self.names))

    def test_a_region_with_a_small_share_of_the_time_is_dropped(self):
        model = nn.Sequential(nn.Conv1d(2, 2, 1), nn.Linear(4, 4))
        for share, count in [(0.005, 1), (0.004, 2)]:
            with (
                mock.patch.object(capturing, "LEAST_SHARE", share),
                mock.patch("kevo.capturing.ranking.least_ms", side_effect=[1, 220]),
                mock.patch("kevo.capturing.ranking.floor_ms", return_value=0),
            ):
                self.capture(model, (torch.randn(3, 2, 4),))
            self.assertEqual(len(self.names), count)

    def test_a_floor_is_never_above_the_measured_time(self):
        with mock.patch("kevo.capturing.ranking.flops_per_ms", return_value=1):
            self.capture(nn.Linear(64, 64), (torch.randn(3, 64),))
        (region,) = self.manifest.regions
        self.assertEqual(region.floor_ms, region.eager_ms)

    def test_a_floor_counts_products_at_their_own_types_rate(self):
        class Widened(nn.Linear):
            def forward(self, x):
                return super().forward(x).float().exp()

        with mock.patch("kevo.capturing.ranking.flops_per_ms", return_value=1) as rate:
            self.capture(Widened(8, 8).bfloat16(), (torch.randn(3, 8).bfloat16(),))
        self.assertEqual({call.args[1] for call in rate.call_args_list}, {torch.bfloat16})

    def test_a_weight_may_pass_2_gib(self):
        weight = torch.empty(2**31 + 1, dtype=torch.uint8)
        weight[-1] = 7
        content = as_npy(weight)
        self.assertEqual((len(content), content[-1]), (128 + len(weight), 7))
        self.assertEqual(len(as_npy(torch.empty(0, 3))), 128)

    @unittest.skipUnless(importlib.util.find_spec("safetensors"), "needs safetensors")
    def test_a_bf16_weight_keeps_its_size(self):
        from safetensors.torch import load

        weight = torch.randn(300, 70).bfloat16().T
        name, content = as_data_file("w", weight)
        self.assertEqual(name, "w.safetensors")
        self.assertLess(len(content), weight.nbytes + 128)
        self.assertTrue(torch.equal(load(content)["w"], weight))

    def test_an_unforeseen_failure_is_answered_with_its_cause(self):
        folder = self.work.parent
        (folder / "request.json").write_text("{}")
        for error, words in [(MemoryError(), "out of memory"), (KeyError("k"), "KeyError: 'k'")]:
            with (
                mock.patch.object(serving, "__file__", folder / "kevo/importer/serving.py"),
                mock.patch("sys.argv", ["", "capturing.command"]),
                mock.patch("kevo.capturing.command.run", side_effect=error),
            ):
                serving.serve()
            self.assertIn(words, (folder / "answer.json").read_text())

    def test_expressions(self):
        points = probes({"B": (1, 8), "S": (1, 100)})
        for text in ("7", "S", "3 * B * S * S", "B + S - 1", "2 * S + 1", "(S + 3) / 4"):
            self.assertEqual(express([evaluate(text, point) for point in points], points), text)
        self.assertIsNone(express([min(point["S"], 50) for point in points], points))

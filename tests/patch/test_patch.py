"""From a captured model to the same model, patched.

patch_test.cpp runs this with a stand-in for the judge, which would take far
longer than all this; the kernels are built and run for real. show_models.py uses the real judge.
"""

import contextlib
import copy
import importlib
import sys
import tempfile
import unittest
import warnings
import zipfile
from pathlib import Path
from unittest import mock

import kevo
import plain_kernels
import tiny_models
import torch
from kevo.capturing.calls import Subject, as_calls
from kevo.comparing import comparison
from kevo.comparing.contender import Contender
from kevo.comparing.modes import modes_for
from kevo.comparing.timing import Gain, covered_length, gain_of
from kevo.importer import Refusal
from kevo.patching import wheel
from kevo.patching.champions import ask_kevo, times_ms
from kevo.patching.fusing import fusing_small_kernels
from kevo.patching.patched import patch_of
from kevo.patching.replaying import Recording
from torch._inductor import metrics
from torch.testing import assert_close

scratch = tempfile.TemporaryDirectory()
torch.set_num_threads(1)


def captured(name, model, calls, **options):
    """The work folder, and the sources of kernels by their problems' names."""
    work = Path(scratch.name, name)
    kevo.capture(model, calls, work, name=name, compile=False, **options)
    return work, plain_kernels.sources_for(work)


class Decoding(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        torch.manual_seed(0)
        cls.original = tiny_models.llama()
        cls.work, sources = captured(
            "decoding", cls.original, tiny_models.prompt(5), method="generate"
        )
        ((cls.name, source),) = sources.items()
        plain_kernels.crown(cls.work, cls.name, source)
        cls.model = kevo.patch(copy.deepcopy(cls.original), cls.work)

    def test_generates_the_same_tokens_at_other_lengths(self):
        # Three steps of two layers. The longest prompt is past the kernel's range.
        for length, covered, uncovered in [(7, 6, 0), (200, 4, 2)]:
            call, before = tiny_models.prompt(length), kevo.counts(self.model)
            assert_close(self.model.generate(**call), self.original.generate(**call))
            after = kevo.counts(self.model)
            self.assertEqual(after.covered[self.name] - before.covered[self.name], covered)
            self.assertEqual(after.uncovered[self.name] - before.uncovered[self.name], uncovered)
        self.assertEqual(after.calls_without_champion, 1)
        assert_close(self.model.state_dict(), self.original.state_dict(), rtol=0, atol=0)

    def test_a_static_cache_is_fit_for_cuda_graphs(self):
        model = kevo.patch(copy.deepcopy(self.original), self.work)
        call = tiny_models.prompt(7) | {"cache_implementation": "static"}
        results = [x.generate(**call, return_dict_in_generate=True) for x in (model, self.original)]
        assert_close(results[0].sequences, results[1].sequences)
        marks = [
            [
                (name, getattr(value, "_dynamo_static_input_type", None))
                for layer in result.past_key_values.layers
                for name, value in sorted(vars(layer).items())
                if isinstance(value, torch.Tensor)
            ]
            for result in results
        ]
        self.assertEqual(marks[0], marks[1])
        self.assertIn(("keys", "unguarded"), marks[0])

    def test_the_writes_of_a_key_and_a_value_are_one_kernel(self):
        def write(keys, values, position, x, weights):
            keys.index_copy_(0, position, x @ weights[0])
            values.index_copy_(0, position, x @ weights[1])

        given = [*torch.zeros(2, 4, 512), torch.tensor([2]), torch.randn(1, 64)]
        given, counts = [*given, torch.randn(2, 64, 512)], []
        for context in (contextlib.nullcontext, fusing_small_kernels):
            own = [x.clone() for x in given]
            torch.compiler.reset()
            metrics.reset()
            with torch._inductor.config.patch(force_disable_caches=True), context():
                torch.compile(write)(*own)
            counts.append(metrics.generated_kernel_count)
        self.assertEqual(counts, [2, 1])
        write(*given)
        assert_close(own, given)


class Classifying(unittest.TestCase):
    """Its kernel prepares the running mean of a batch norm."""

    @classmethod
    def setUpClass(cls):
        torch.manual_seed(0)
        cls.images = torch.randn(2, 3, 8, 8)
        cls.work, sources = captured("classifying", tiny_models.convolutions(), (cls.images,))
        ((cls.name, source),) = sources.items()
        cls.kernel = plain_kernels.crown(cls.work, cls.name, source)

    def setUp(self):
        (self.work / "comparison.json").unlink(missing_ok=True)
        self.model = kevo.patch(tiny_models.convolutions(), self.work)
        self.enterContext(torch.no_grad())

    def covered(self):
        return kevo.counts(self.model).covered[self.name]

    def check(self, run):
        """It gives the original's result, and with the champion."""
        expected, before = kevo.unpatch(copy.deepcopy(self.model))(self.images), self.covered()
        assert_close(run(self.images), expected)
        self.assertEqual(self.covered(), before + 1)

    def check_changes(self, run):
        norm, other = self.model.norm, tiny_models.convolutions()

        def learn_statistics():
            type(norm).forward(norm.train(), torch.randn(2, 4, 8, 8))
            norm.eval()

        for change in [
            lambda: None,
            lambda: norm.running_mean.add_(1),
            lambda: norm.running_mean.data.sub_(2),
            lambda: self.model.load_state_dict(other.state_dict()),
            lambda: self.model.to(torch.bfloat16).to(torch.float32),
            lambda: setattr(norm, "running_mean", torch.randn(5)[1:]),  # misaligned
            learn_statistics,
        ]:
            change()
            self.check(run)

    def test_follows_its_weights(self):
        self.check_changes(self.model)

    def test_follows_its_weights_inside_the_callers_compile(self):
        self.check_changes(torch.compile(self.model, backend="aot_eager", fullgraph=True))

    def test_prepares_in_place_before_a_graph_is_replayed(self):
        with torch._inductor.config.patch({"triton.cudagraphs": True}):
            compiled = torch.compile(self.model, backend="aot_eager", fullgraph=True)
            self.check(compiled)
        cache = patch_of(self.model).replacements[0].forward.kernel.cache
        key = tuple(x.data_ptr() for x in self.model.constants())
        prepared = cache.fixed[key]
        self.model.norm.running_mean.fill_(7)
        self.check(compiled)
        self.assertIs(cache.fixed[key], prepared)
        self.assertEqual(prepared[:16].view(torch.float32).tolist(), [7] * 4)
        with mock.patch.object(cache, "refresh") as refresh:
            self.check(compiled)
        refresh.assert_not_called()
        with torch._inductor.config.patch({"triton.cudagraphs": True}):
            self.check_changes(compiled)

    def record(self, work):
        """As kevo.CUDAGraph does. Returns the recording, and the calls that prepared in it."""
        cache, recording = patch_of(self.model).replacements[0].forward.kernel.cache, Recording()
        with (
            mock.patch.object(cache, "is_capturing", lambda: True),
            mock.patch.object(cache, "prepare", wraps=cache.prepare) as prepare,
        ):
            recording.begin()
            work()
            recording.end()
        return recording, prepare.call_count

    def test_a_recorded_graph_reads_what_is_prepared_before_each_replay(self):
        mean = self.model.norm.running_mean

        def call_and_write():
            self.model(self.images)
            mean.add_(1)

        self.model(self.images)
        recording, prepared = self.record(call_and_write)
        self.assertEqual(prepared, 0)
        (holding,) = recording.holdings.values()
        (read,) = holding.prepared.values()
        for value in (7, 8):
            mean.numpy()[:] = value  # as a replay writes
            recording.count_writes()
            recording.refresh()
            self.assertEqual(read[:16].view(torch.float32).tolist(), [value] * 4)

    def test_a_recorded_graph_counts_the_writes_of_a_fused_optimizer(self):
        bias = self.model.norm.bias
        bias.grad, optimizer = torch.ones(4), torch.optim.SGD([bias], 1, fused=True)
        self.model(self.images)
        recording, _ = self.record(lambda: self.model(self.images))
        self.assertEqual(recording.written, [])
        recording, _ = self.record(lambda: (self.model(self.images), optimizer.step()))
        self.assertIn(id(bias), map(id, recording.written))

    def test_a_recorded_graph_prepares_what_it_has_written(self):
        def write_and_call():
            self.model.norm.running_mean.add_(1)
            self.check(self.model)

        self.model(self.images)
        recording, prepared = self.record(write_and_call)
        recording.refresh()
        self.assertEqual((prepared, recording.written), (1, []))

    def test_a_graph_break_under_the_callers_compile(self):
        self.model.breaks = True
        self.check(torch.compile(self.model, backend="aot_eager"))

    def test_a_copy_has_its_own_weights(self):
        twin = copy.deepcopy(self.model)
        twin.norm.bias.add_(1)
        assert_close(twin(self.images), kevo.unpatch(twin)(self.images))
        self.check(self.model)

    def test_other_calls_run_the_original(self):
        with torch.enable_grad(), self.assertWarnsRegex(UserWarning, r"torch.no_grad\(\)"):
            self.model(self.images).sum().backward()
        self.assertIsNotNone(self.model.first.weight.grad)
        self.model.double()(self.images.double())
        self.assertEqual((self.covered(), kevo.counts(self.model).calls_without_champion), (0, 2))

    def compare(self, patched_ms):
        def milliseconds(contender):
            with contender.applied():
                contender.run(contender.subject.calls[0])
            return patched_ms if contender.enabled else 10

        with mock.patch.object(Contender, "milliseconds", milliseconds):
            report = kevo.compare(self.model, (self.images * 2,), self.work, modes=["eager"])
        with warnings.catch_warnings(action="ignore"):
            used = kevo.counts(kevo.patch(self.model, self.work)).covered
        self.assertEqual(list(used), [region.name for region in report.regions if region.kept])
        return report

    def test_a_comparison_keeps_what_is_faster(self):
        report = self.compare(patched_ms=8)
        self.assertEqual((report.speedup.value, report.regions[0].kept), (1.25, True))
        self.assertLess(report.errors[0].patched, 1e-6)
        self.assertAlmostEqual(report.regions[0].before_ms - report.regions[0].after_ms, 2)
        self.assertIn("1.250x (1.250 to 1.250) over eager", str(report))
        self.assertEqual(self.compare(patched_ms=11).regions[0].reason, "it makes the model slower")

    def test_a_region_that_beat_its_baseline_stays_unless_it_is_shown_slower(self):
        for own, kept in [(Gain(0.95, 0.85, 1.09), True), (Gain(0.95, 0.9, 0.99), False)]:
            gains = [own, Gain(1.2, 1.1, 1.3)]  # the second is the whole model's
            with self.subTest(own), mock.patch.object(comparison, "gain_of", side_effect=gains):
                self.assertEqual(self.compare(patched_ms=8).regions[0].kept, kept)

    def test_a_comparison_goes_on_in_the_patched_models_fastest_mode(self):
        def milliseconds(contender):
            compiled = contender.patch.then is not None
            return [[10, 12], [9, 5]][bool(contender.enabled)][compiled]

        with (
            mock.patch.object(Contender, "milliseconds", milliseconds),
            mock.patch("torch._inductor.compile", lambda graph, *_, **__: graph.forward),
        ):
            report = kevo.compare(self.model, (self.images * 2,), self.work)
        self.assertEqual((report.mode, report.patched_mode), ("eager", "compile"))
        self.assertEqual((report.speedup.value, report.compile), (2, "max-autotune"))
        rest_before, rest_after = map(float, report.breakdown()[-1][2:])
        self.assertAlmostEqual(rest_before, rest_after, delta=0.02)  # the region makes all the gain

    def test_a_compiled_and_recorded_model_is_compared_with_an_original_in_that_mode(self):
        def milliseconds(contender):
            own = 12 - 2 * bool(contender.patch.then) - 4 * contender.replayed
            return own / 2 if contender.enabled else own

        with (
            mock.patch.object(comparison, "modes_for", lambda _, call: modes_for("cuda", call)),
            mock.patch.object(Contender, "milliseconds", milliseconds),
            mock.patch.object(Contender, "recorded"),
            mock.patch("torch._inductor.compile", lambda graph, *_, **__: graph.forward),
        ):
            report = kevo.compare(self.model, (self.images * 2,), self.work)
        self.assertEqual(list(report.original_ms.values()), [12, 10, 8, 6])
        self.assertEqual((report.mode, report.patched_mode), ("compile+graphs",) * 2)
        self.assertEqual(report.speedup.value, 2)
        self.assertRegex(str(report), r"no-cudagraphs'\)\nuse with +kevo.CUDAGraph")

    def test_a_mode_that_cannot_run_is_refused(self):
        with self.assertRaisesRegex(Refusal, "the modes are eager, compile$"):
            kevo.compare(self.model, (self.images,), self.work, modes=["compile+graphs"])
        self.assertNotIn("compile+graphs", modes_for("cuda", "generate"))

    def test_a_comparison_passes_over_a_mode_in_which_the_patched_model_fails(self):
        def compile_original(graph, *_, **__):
            if "patched" in graph.code:
                raise RuntimeError("no way")
            return graph.forward

        with (
            mock.patch.object(Contender, "milliseconds", lambda each: 8 if each.enabled else 10),
            mock.patch("torch._inductor.compile", compile_original),
        ):
            report = kevo.compare(self.model, (self.images * 2,), self.work)
            self.assertEqual((report.patched_mode, report.speedup.value), ("eager", 1.25))
            self.assertEqual(list(report.unavailable), ["patched, compile"])
            with self.assertRaisesRegex(Refusal, "patched model does not run in the mode compile"):
                kevo.compare(self.model, (self.images * 2,), self.work, modes=["compile"])

    def test_a_comparison_leaves_out_what_is_less_accurate(self):
        def slightly_off(function, inputs):
            return function(*inputs) * 1.0001

        with mock.patch("kevo.patching.passes.Pass.watcher", staticmethod(slightly_off)):
            (region,) = self.compare(patched_ms=8).regions
        self.assertEqual(region.reason, "it makes the model less accurate")

    def test_a_wheel_carries_all_that_it_needs(self):
        site = Path(scratch.name, "site")
        written = wheel.run(str(self.work), str(site), "fast_net", "all")
        zipfile.ZipFile(written["file"]).extractall(site)
        hidden = {name: None for name in sys.modules if name.split(".")[0] == "kevo"}
        with mock.patch.dict(sys.modules, hidden), mock.patch("sys.path", [str(site), *sys.path]):
            package = importlib.import_module("fast_net")
            expected = package.unpatch(self.model)(self.images)
            assert_close(package.patch(self.model)(self.images), expected)
            self.assertEqual(package.counts(self.model).covered, {self.name: 1})
        self.assertRaisesRegex(Refusal, "cannot name", wheel.run, self.work, site, "a-b", "all")

    def test_a_withdrawn_champion_is_not_used(self):
        ask_kevo("reject", self.kernel)
        self.addCleanup(ask_kevo, "reject", self.kernel, "--undo")
        with self.assertWarnsRegex(UserWarning, "no champion"):
            kevo.patch(self.model, self.work)(self.images)
        self.assertEqual(kevo.counts(self.model).covered, {})
        with self.assertRaisesRegex(ValueError, "no region .* with a champion"):
            kevo.patch(self.model, self.work, regions=[self.name])


class Training(unittest.TestCase):
    def losses(self, model, steps):
        torch.manual_seed(1)
        batches = [tiny_models.batch(6) for _ in range(4)]
        optimizer, losses = torch.optim.AdamW(model.parameters(), 3e-3, fused=True), []
        for step in range(steps):
            losses.append(model.train()(**batches[step % 4]).loss)
            losses[-1].backward()
            optimizer.step()
            optimizer.zero_grad()
        return torch.stack(losses).detach()

    def test_fifty_steps_follow_the_original(self):
        torch.manual_seed(0)
        original = tiny_models.llama(layers=1)
        work, sources = captured("training", original, tiny_models.batch(6), train=True)
        expected = self.losses(copy.deepcopy(original), 50)
        self.assertLess(expected[-1], 0.7 * expected[0])

        # At first only the forward pass has a champion.
        for problem, steps in zip(sources, (3, 50), strict=True):
            plain_kernels.crown(work, problem, sources[problem])
            model = kevo.patch(copy.deepcopy(original), work)
            assert_close(self.losses(model, steps), expected[:steps], rtol=1e-4, atol=0)
            self.assertEqual(list(kevo.counts(model).covered.values()), [steps])

        backward = patch_of(model).replacements[0].passes[1]
        self.assertIsNotNone(backward.kernel)
        backward.watcher = mock.Mock(side_effect=lambda function, inputs: function(*inputs))
        self.losses(model, 1)
        backward.watcher.assert_called_once()
        with self.assertRaisesRegex(RuntimeError, "no second derivative"):
            loss = model(**tiny_models.batch(6)).loss
            torch.autograd.grad(loss, list(model.parameters()), create_graph=True)

        model = kevo.patch(copy.deepcopy(original), work)
        compiled = torch.compile(model, backend="aot_eager", fullgraph=True)
        assert_close(self.losses(compiled, 3), expected[:3], rtol=1e-4, atol=0)
        self.assertEqual(list(kevo.counts(model).covered.values()), [3])

        report = kevo.compare(model, tiny_models.batch(6), work, modes=["eager"], rounds=6)
        output, gradient = report.regions[0].errors
        self.assertIn("the gradient of", gradient.name)
        self.assertTrue(0 < gradient.patched < 1e-5 and output.patched < 1e-5, report)

    def test_the_faster_of_two_pairs_is_used(self):
        original, call = tiny_models.llama(layers=1), tiny_models.batch(6)
        work = Path(scratch.name, "pairs")
        kevo.capture(original, call, work, name="pairs", compile=False, train=True, recompute=True)
        (name, source), _ = plain_kernels.sources_for(work).items()
        other = f"{name}_recompute"
        plain_kernels.crown(work, name, source)
        saves = "#define SAVES (1)"
        plain_kernels.crown(work, other, source.replace(saves, saves.replace("1", "0")))

        expected = self.losses(copy.deepcopy(original), 3)
        for backward_ms, faster in [(5, name), (3, other)]:
            times = {name: 2, f"{name}_backward": 3, other: 1, f"{other}_backward": backward_ms}
            with mock.patch("kevo.patching.choosing.times_ms", return_value=times):
                model = kevo.patch(copy.deepcopy(original), work, regions="all")
            assert_close(self.losses(model, 3), expected, rtol=1e-4, atol=0)
            self.assertEqual(kevo.counts(model).covered, {faster: 3})
        with self.assertRaisesRegex(ValueError, "not both"):
            kevo.patch(original, work, regions=[name, other])

        status = ask_kevo("status")["problems"]
        best = ask_kevo("best", name)["time_ms"]
        self.assertEqual(times_ms(status)[name], best)


@unittest.skipUnless(torch.cuda.is_available(), "needs a GPU")
class OnGpu(unittest.TestCase):
    def contender(self, model, **options):
        subject = Subject(model, as_calls((torch.randn(3, 4, device="cuda"),)))
        return Contender(subject, train=True, **options)

    def test_a_step_is_recorded_while_an_earlier_result_lives(self):
        model, results = torch.nn.Linear(4, 4).cuda(), []
        model.register_forward_hook(lambda *given: results.append(given[-1]))
        self.contender(model).warm_up()
        self.assertEqual(len(self.contender(model, replayed=True).warm_up().graphs), 1)

    def test_a_recording_that_fails_leaves_pytorch_usable(self):
        model = torch.nn.Linear(4, 4).cuda()
        model.register_forward_hook(lambda *given: given[-1] * given[-1].sum().item())
        self.assertRaises(RuntimeError, self.contender(model, replayed=True).warm_up)
        self.assertEqual(torch.cuda.current_stream(), torch.cuda.default_stream())
        self.assertTrue(torch.randn(4, device="cuda").isfinite().all())


class Timing(unittest.TestCase):
    def test_a_short_model_is_repeated(self):
        model = torch.nn.Linear(4, 4)
        contender = Contender(Subject(model, as_calls((torch.randn(3, 4),))), train=False)
        calls = []
        model.register_forward_hook(lambda *_: calls.append(None))
        with mock.patch.object(contender, "now", lambda: 10 * len(calls)):
            contender.warm_up()
            before = len(calls)
            self.assertEqual(contender.milliseconds(), 10)
        self.assertEqual(len(calls) - before, 5)

    def test_launches_that_overlap_count_once(self):
        self.assertEqual(covered_length([(10, 12), (0, 5), (3, 7), (4, 6)]), 9)

    def test_intervals_are_those_of_the_sign_test(self):
        for rounds, low, high in [(6, 1, 6), (9, 2, 8), (15, 4, 12)]:
            gain = gain_of(range(1, rounds + 1), [1] * rounds)
            self.assertEqual((gain.value, gain.low, gain.high), ((rounds + 1) / 2, low, high))


if __name__ == "__main__":
    unittest.main()

"""What a module's file becomes, and what is done with its folder."""

import struct

import torch
from imported import ImporterTest, module


class Signatures(ImporterTest):
    def test_used_state_becomes_inputs(self):
        parts = "self.net = nn.Sequential(nn.BatchNorm1d(16)); self.idle = nn.Linear(2, 2)"
        self.run_import(module("self.net(x) + self.k", parts=parts + "; self.k = torch.randn(16)"))
        self.assertEqual(self.problem["name"], "my_op_7")
        paths = [f"net.0.{name}" for name in ("weight", "bias", "running_mean", "running_var")]
        self.assertEqual(list(self.binding["state"].values()), [*paths, "k"])
        self.assertEqual(list(self.ranges()), ["net_0_running_var"])

    def test_integers_booleans_scalars_and_several_outputs(self):
        inputs = "torch.rand(8, 900), torch.randint(1, 900, (8, 1)), torch.rand(8, 1) > 0, 0.8, 1"
        result = "x.gather(axis, int) * p, ~keep"
        self.run_import(module(result, "x, int, keep, p, axis", inputs))
        self.assertEqual(self.ranges(), {"the_int": [1, 899], "keep": [0, 1]})
        self.assertEqual(self.problem["scalars"][0]["range"], [0.4, 1])
        self.assertEqual(self.problem["cases"], [{"scalars": {"p": 0.8}}])
        self.assertEqual(self.binding["arguments"][3:], [{"scalar": "p"}, {"literal": "1"}])
        self.assertEqual(self.binding["bool"], ["keep", "out1"])
        self.assertEqual(self.binding["returns"], "tuple")

    def test_none_is_no_output_and_keeps_its_place(self):
        self.run_import(module("None, x.exp(), None, x.sin()"))
        self.assertEqual(self.binding["outputs"], [None, "out0", None, "out1"])
        self.run_import(module("[x.exp_(), None][1]"))
        self.assertEqual((self.binding["outputs"], self.inputs["x"]["inout"]), ([None], True))

    def test_a_dtype_converts_the_module_and_its_floating_arguments(self):
        inputs = "torch.rand(8, 16), torch.randint(8, (3,))"
        text = module("self.f(x)[at]", "x, at", inputs, "self.f = nn.Linear(16, 4, bias=False)")
        self.run_import(text, dtype="BF16")
        self.run_import(text + "# the option is remembered")
        tables = self.problem["inputs"] + self.problem["outputs"]
        self.assertEqual([table["type"] for table in tables], ["bf16", "i64", "bf16", "bf16"])
        self.assertEqual(self.problem["precision"], "bf16")
        self.assertEqual(self.load("reference").new_module().f.weight.dtype, torch.bfloat16)
        self.assert_refused("--dtype takes", text, dtype="int4")

    def test_a_computed_buffer_keeps_its_values(self):
        parts = "self.register_buffer('mask', torch.eye(8, 16)); self.shift = torch.zeros(16)"
        self.run_import(module("x.masked_fill(self.mask == 0, 0) + self.shift", parts=parts))
        self.assertNotIn("file", self.inputs["shift"])
        content = (self.folder / self.inputs["mask"]["file"]).read_bytes()
        self.assertEqual(struct.unpack("3f", content[-512:-500]), (1, 0, 0))

    def test_an_input_changed_in_place_is_inout(self):
        self.run_import(module("x.relu_().sum(1)"))
        self.assertTrue(self.inputs["x"]["inout"])

    def test_precision_is_pytorchs_own(self):
        convolution = module("self.f(x)", parts="self.f = nn.Conv1d(8, 4, 3)")
        for text, target, precision in [
            (convolution, "cuda", "tf32"),
            (convolution, "cpu", "fp32"),
            (module("x @ x.T"), "cuda", "fp32"),
            (module("x.float().exp()", inputs="torch.rand(8).bfloat16()"), "cuda", "bf16"),
            (module("x - x.half()"), "cuda", "fp32"),
            (module("x.half().exp()"), "cuda", "fp16"),
            (module("x.exp()", inputs="torch.rand(8).double()"), "cuda", "fp64"),
        ]:
            self.run_import(text, target=target)
            self.assertEqual(self.problem["precision"], precision)

    def test_files_that_use_a_gpu_or_values_or_a_neighbour(self):
        (self.root / "neighbour.py").write_text("WIDTH = 24\n")
        inputs = "torch.rand(WIDTH, device='cuda').cuda()"
        text = module("x * x.max().item()", inputs=inputs, top="from neighbour import WIDTH")
        self.run_import("\ufeff" + text.replace("\n", "\r\n"))
        self.assertEqual(self.inputs["x"]["shape"], [24])
        self.assertTrue((self.folder / "neighbour.py").exists())
        self.run_import(text, target="cpu")
        self.assertEqual(self.load("inputs").example()["x"].shape, (24,))

    def test_a_librarys_computation_is_listed(self):
        parts = "self.f = nn.Sequential(nn.Linear(16, 4, bias=False), nn.SiLU())"
        self.run_import(module("self.f(x) * GAIN", parts=parts, top="GAIN = torch.ones(4) / 4"))
        listing = (self.folder / "trace.txt").read_text()
        self.assertRegex(listing, r"t\(f_0_weight\).*\n.*mm\(x, t1\).*\n.*silu\(t2\).*\[8, 4\]")
        self.assertIn("[0.25, 0.25, 0.25, 0.25]", listing)


class Sizes(ImporterTest):
    HUGE = module(
        "x.exp()",
        inputs="torch.rand(batch_size, *shape)",
        top="batch_size = 4096\nheight = width = 8192\nshape = (height, width)",
    )

    def test_overrides_reach_derived_values(self):
        self.run_import(self.HUGE, settings="batch_size=2, width=3")
        self.assertEqual(self.inputs["x"]["shape"], [2, 8192, 3])

    def test_a_memory_limit_takes_the_batch_first_and_spares_overrides(self):
        self.run_import(self.HUGE, memory_gib=64)
        self.assertEqual(self.inputs["x"]["shape"], [16, 8192, 8192])
        self.run_import(self.HUGE, memory_gib=1, settings="batch_size=64")
        self.assertEqual(self.inputs["x"]["shape"][0], 64)
        self.assertLessEqual(self.summary["memory_bytes"], 1 << 30)

    def test_mistakes(self):
        self.assert_refused("did you mean batch_size", self.HUGE, settings="batchsize=2")
        self.assert_refused("--set takes", self.HUGE, settings="batch_size")
        self.assert_refused("no further", self.HUGE, memory_gib=1e-9)


class Refusals(ImporterTest):
    def test_each_has_its_reason_and_writes_nothing(self):
        for words, text in [
            ("same whatever", module("x - x")),
            ("random numbers", module("x + torch.rand_like(x)")),
            ("NaN on its own", module("(-1 - x * x).log()")),
            ("depends on the inputs' values", module("x[x > 0.5]")),
            ("must return tensors", module("{'y': x, 'count': 3}")),
            ("nothing to compute", module("None")),
            ("complex64", module("torch.fft.fft(x)")),
            ("nor a plain value", module("x + 1", "x, options", "torch.rand(4), object()")),
            ("NameError in forward", module("y")),
            ("SyntaxError", module("x +")),
        ]:
            with self.subTest(words):
                self.assert_refused(words, text)
                self.assertFalse(self.folder.exists())


class Edits(ImporterTest):
    SIZED = module("x.exp()", inputs="torch.rand(n)", top="n = 64")

    def test_a_changed_file_is_imported_with_the_same_options(self):
        self.run_import(self.SIZED, settings="n=5")
        self.run_import(self.SIZED)
        self.assertFalse(self.summary["written"])
        self.run_import(self.SIZED.replace("exp", "sin"))
        self.assertEqual(self.inputs["x"]["shape"], [5])
        self.assertIn("sin", (self.folder / "model.py").read_text())

    def test_edits_are_never_overwritten(self):
        self.run_import(self.SIZED)
        settings = self.folder / "problem.toml"
        settings.write_text(edited := "tolerance_factor = 2\n" + settings.read_text())
        self.run_import(changed := self.SIZED.replace("exp", "sin"))
        self.assertEqual(self.summary["edited"], ["problem.toml"])
        self.assert_refused("overwrite your edits", changed, settings="n=5")
        self.assertEqual(settings.read_text(), edited)
        self.assertEqual((self.folder / "model.py").read_text(), changed)

    def test_a_folder_of_an_earlier_format_is_written_anew(self):
        self.run_import(self.SIZED)
        record = self.folder / "module.json"
        record.write_text(record.read_text().replace('"format": 2,', ""))
        self.run_import(self.SIZED)
        self.assertTrue(self.summary["written"])

    def test_another_files_folder_is_left_alone(self):
        self.run_import(self.SIZED)
        self.file = self.root / "other.py"
        self.assert_refused("not imported from this file", module("x.sin()"))

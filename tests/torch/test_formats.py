"""The importers of SOL-ExecBench, FlashInfer Trace and GPU MODE."""

import codecs
import json
import tomllib

import torch
from imported import ImporterTest
from kevo.formats import importing
from kevo.importer import Refusal

VAR = {"type": "var"}

GENERATED = """import torch

def make(sizes, device):
    n = sizes["batch"] * sizes["length"]
    x = torch.randn(n, 4096, device=device) / 8
    return {"x": x, "order": torch.randperm(n), "eps": 1 / n, "top": x.max().item()}

def run(x, order, eps, top):
    x += eps
    return {"y": x[order] / top}
"""

TASK = """import torch

def generate_input(n, groups, seed, kind="plain"):
    torch.manual_seed(seed)
    x = torch.rand(n, 1 << 12, device="cuda")
    weights = {"w.gain": torch.randn(n + 1).sort().values, "total": torch.zeros(3)}
    return x, weights, torch.empty(n, groups), torch.empty(n, 2), n * 2

def ref_kernel(data):
    x, weights, parts, ends, twice = data
    assert twice == 2 * len(x)
    weights["total"] += x.sum()
    parts[...] = x.view(*parts.shape, -1).sum(2) * weights["w.gain"][1:, None]
    ends[...] = x[:, [0, -1]]
    return [ends, (weights["total"], parts)]
"""


def tensor(*shape, dtype="float32", **more):
    return {"shape": list(shape), "dtype": dtype, **more}


def definition(**changes):
    return {
        "name": "doubling",
        "axes": {"n": VAR},
        "inputs": {"x": tensor("n")},
        "outputs": {"y": tensor("n")},
        "reference": "def run(x):\n    return 2 * x\n",
    } | changes


def workload(inputs=None, **axes):
    return {"uuid": "u", "axes": axes, "inputs": inputs or {}}


class FormatsTest(ImporterTest):
    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def add(self, file, **options):
        self.summary = importing.run(str(file), {"target": "cpu"} | options, "", str(self.folder))
        self.problem = tomllib.loads((self.folder / "problem.toml").read_text())
        self.binding = json.loads((self.folder / "module.json").read_text())
        self.inputs = {table["name"]: table for table in self.problem["inputs"]}

    def add_definition(self, table, *workloads, **options):
        self.write("sol/workload.jsonl", "".join(json.dumps(each) + "\n" for each in workloads))
        self.add(self.write("sol/definition.json", json.dumps(table)), **options)

    def add_task(self, reference, more=""):
        self.write("tasks/parts_py/reference.py", reference)
        text = """lang: py
files: [{name: reference.py, source: reference.py}]
tests: [{n: 3, groups: 2, seed: 1}, {n: 64, groups: 4, seed: 2, kind: odd}]
benchmarks: [{n: 64, groups: 4, seed: 3}, {n: 20, groups: 8, seed: 4}]
"""
        self.add(self.write("tasks/parts_py/task.yml", text + more))

    def test_axes_become_dims_and_workloads_become_cases(self):
        table = definition(
            axes={"n": VAR, "ends": VAR, "heads": {"type": "const", "value": 3}}
            | {"wide": {"type": "expr", "expression": "(ends + 1) * heads // 2"}},
            constraints=["ends == n + 1", "n == offsets[-1].item()"],
            inputs={"x": tensor("n", dtype="bfloat16"), "lambda": tensor("ends", dtype="int32")},
            outputs={"y": tensor("wide", "2")},
        )
        sizes = [workload(n=n, ends=n + 1) for n in (8, 20, 8, 0)]
        self.add_definition(table, *sizes)
        self.assertEqual(self.problem["dims"]["n"], {"min": 8, "max": 20, "multiple_of": 4})
        self.assertEqual(self.inputs["the_lambda"]["shape"], ["n + 1"])
        self.assertEqual(self.problem["outputs"][0]["shape"], ["((n + 1) + 1) * heads / 2", 2])
        cases = [{"dims": {"n": 8}, "weight": 2}, {"dims": {"n": 20}, "weight": 1}]
        self.assertEqual(self.problem["cases"], cases)
        self.assertEqual(self.problem["precision"], "bf16")
        self.assertRegex(self.summary["cases"]["left_out"][0], "line 4 .* x is empty")
        with self.assertRaisesRegex(Refusal, "line 1 .* breaks the constraint `ends == n"):
            self.add_definition(table, workload(n=8, ends=8))

    def test_workloads_past_the_limit_are_untimed(self):
        self.add_definition(definition(), *(workload(n=n) for n in range(40, 0, -1)))
        timed = [case["dims"]["n"] for case in self.problem["cases"] if "timed" not in case]
        self.assertEqual((len(self.problem["cases"]), len(set(timed))), (40, 32))
        self.assertEqual((min(timed), max(timed)), (1, 40))

    def test_custom_inputs_keep_their_structure(self):
        scalar = {"shape": None, "dtype": "float32"}
        inputs = {"x": tensor("n", "4096"), "order": tensor("n", dtype="int64")}
        inputs |= {"eps": scalar, "top": scalar}
        table = definition(
            axes={"length": VAR, "n": {"type": "expr", "expression": "batch*length"}},
            inputs=inputs,
            outputs={"y": tensor("n", "4096")},
            reference=GENERATED,
            custom_inputs_entrypoint="make",
        )
        custom = dict.fromkeys([*inputs, "undeclared"], {"type": "custom"})
        self.add_definition(table, *(workload(custom, batch=2, length=n) for n in (2, 1 << 20)))
        self.assertEqual(self.problem["cases"][0]["scalars"], {"eps": 0.25})
        self.assertEqual(self.binding["boxed"], ["top"])
        rules = self.load("inputs")
        made = rules.example(n=4, seed=1)
        other = rules.inputs(**made, n=4, seed=2, timed=False)
        self.assertEqual(sorted(other), ["order", "top"])
        self.assertEqual(sorted(other["order"].tolist()), [0, 1, 2, 3])
        x, order = torch.ones(4, 4096), other["order"]
        y = self.load("reference").reference(x, order, 0.25, torch.tensor(5.0))
        self.assertEqual((y.unique().tolist(), x.unique().tolist()), ([0.25], [1]))

    def test_a_trace_set_brings_its_data_and_is_imported_again_when_that_changes(self):
        file = self.write("set/definitions/kind/doubling.json", json.dumps(definition()))
        with self.assertRaisesRegex(Refusal, "belong in .*set/workloads/kind/doubling.jsonl"):
            self.add(file)
        source = {"type": "safetensors", "path": "./blob/a.safetensors", "tensor_key": "k"}
        line = json.dumps({"definition": "doubling", "workload": workload({"x": source}, n=4)})
        self.write("set/workloads/kind/doubling.jsonl", codecs.BOM_UTF8 + f"\r\n{line}".encode())
        with self.assertRaisesRegex(Refusal, "a.safetensors is in no folder above"):
            self.add(file)
        self.write("set/blob/a.safetensors", "version https://git-lfs.example/spec")
        with self.assertRaisesRegex(Refusal, "git lfs pull"):
            self.add(file)
        for content, is_new in (("one", True), ("one", False), ("two", True)):
            self.write("set/blob/a.safetensors", content)
            self.add(file)
            self.assertEqual(self.summary["written"], is_new)
            self.assertEqual((self.folder / "data/1.safetensors").read_text(), content)
        self.assertEqual(self.problem["cases"][0]["files"], {"x": "data/1.safetensors:k"})
        self.write("out/problem.toml", "# mine")
        with self.assertRaisesRegex(Refusal, "overwrite your edits"):
            self.add(file, settings="n=8")

    def test_imported_text_stays_text(self):
        text = "\"\"\"'''\n[x] = {y} \\ #"
        outputs = {text: tensor("n", description=text + "\x7f\ud800")}
        reference = f"def run(x):\n    return {{{text!r}: 2 * x}}\n"
        table = definition(name=text, description=text, outputs=outputs, reference=reference)
        self.add_definition(table, workload(n=2))
        self.assertEqual(self.problem["description"].count(text), 2)
        self.assertEqual(self.binding["definition"], text)
        self.assertEqual(self.load("reference").reference(torch.ones(2)).tolist(), [2, 2])

    def test_an_unfit_definition_is_refused_with_its_cause(self):
        noisy = "import torch\ndef run(x):\n    return x + torch.rand_like(x)\n"
        for words, changes in {
            "needs `axes`": {"axes": None},
            "'m', which is not among the axes": {"inputs": {"x": tensor("m")}},
            "x is int16": {"inputs": {"x": tensor("n", dtype="int16")}},
            "gives no integer": {"axes": {"n": {"type": "expr", "expression": "exit()"}}},
            "does not define run": {"reference": "pass"},
            "imports absent_library": {"reference": "import absent_library"},
            "draws random numbers": {"reference": noisy},
        }.items():
            with self.subTest(words), self.assertRaisesRegex(Refusal, words):
                self.add_definition(definition(**changes), workload(n=2))
        with self.assertRaisesRegex(Refusal, "line 2 of workload.jsonl needs `n`"):
            self.add_definition(definition(), workload(n=2), workload(m=2))
        self.assertFalse(self.folder.exists())

    def test_a_task_shows_its_tensors_by_running(self):
        self.add_task(TASK)
        self.assertEqual(self.problem["name"], "tasks_parts")
        shapes = {name: table["shape"] for name, table in self.inputs.items()}
        expected = {"x": ["n", 4096], "weights_w_gain": ["n + 1"], "weights_total": [3]}
        self.assertEqual(shapes, expected | {"parts": ["n", "parts_axis1"]})
        self.assertEqual(self.ranges(), {"x": [0, 1]})
        self.assertEqual([n for n, t in self.inputs.items() if "inout" in t], ["weights_total"])
        self.assertEqual([case.get("timed") for case in self.problem["cases"]], [None, None, False])
        self.assertEqual(self.binding["returned"], "[results[0], (data[1]['total'], results[1])]")

        made = self.load("inputs").example(n=3, parts_axis1=2, seed=1)
        made |= {"x": torch.ones(3, 4096), "weights_w_gain": torch.arange(4.0)}
        ends, parts = self.load("reference").reference(**made, parts=torch.zeros(3, 2))
        self.assertEqual(ends.tolist(), [[1, 1]] * 3)
        self.assertEqual(parts[:, 0].tolist(), [2048, 4096, 6144])
        self.assertEqual(made["weights_total"].tolist(), [3 * 4096] * 3)

    def test_an_unfit_task_is_refused_with_its_cause(self):
        for words, arguments in {
            "several GPUs": (TASK, "multi_gpu: true"),
            "not YAML": (TASK, "]"),
            r"data\[4\] is a range": (TASK.replace("n * 2", "range(n)"),),
            "other tensors from case to case": (TASK.replace("n * 2", "[x] * groups"),),
        }.items():
            with self.subTest(words), self.assertRaisesRegex(Refusal, words):
                self.add_task(*arguments)

"""Keywords, nested arguments and results, dynamic sizes, and modules too large for a problem."""

import unittest.mock

import torch
from imported import ImporterTest, module
from kevo.importer import adding

SIZED = {"top": "rows, width = 8, 16", "inputs": "torch.rand(rows, width)"}


class Signatures(ImporterTest):
    def test_keywords_and_nested_values(self):
        text = module(
            "{'y': x * turn[0] + turn[1], 'none': None, 'more': (x.sum(axis),)}",
            parameters="x, unused=None, turn=None, axis=0",
        ).replace("[torch.rand(8, 16)]", "dict(axis=1, turn=(r(16), r(16)), x=r(8, 16))")
        self.run_import(text + "r = torch.rand\n")
        self.assertEqual(list(self.inputs), ["turn_0", "turn_1", "x"])
        values = self.load("inputs").example()
        y, nothing, total = self.load("reference").reference(**values)
        torch.testing.assert_close(y, values["x"] * values["turn_0"] + values["turn_1"])
        torch.testing.assert_close(total, values["x"].sum(1))
        self.assertIsNone(nothing)
        self.assertEqual(self.binding["places"], ["axis", "turn[0]", "turn[1]", "x"])
        self.assertEqual(
            "@".join(self.binding["around_outputs"]), "{'y': @, 'none': @, 'more': (@,)}"
        )

    def test_a_size_becomes_a_dynamic_dim(self):
        text = module("self.layer(x)[::2]", parts="self.layer = nn.Linear(width, 4)", **SIZED)
        self.run_import(text, dynamic="rows=1..64", cases="rows=1:weight=9,rows=64")
        self.assertEqual(self.problem["dims"], {"ROWS": {"min": 1, "max": 64}})
        self.assertEqual(self.inputs["x"]["shape"], ["ROWS", 16])
        self.assertEqual(self.problem["outputs"][0]["shape"], ["(ROWS + 1) / 2", 4])
        self.assertEqual(self.problem["flops"], "128 * ROWS")
        cases = [(case["dims"]["ROWS"], case["weight"]) for case in self.problem["cases"]]
        self.assertEqual(cases, [(1, 9), (64, 1)])
        self.assert_refused(
            "own layer.weight has another shape", text, dynamic="width=1..64", cases=""
        )
        self.assert_refused("rows = 65, not 1 to 64", text, cases="rows=65")
        self.assert_refused("such as batch_size=1..64", text, dynamic="rows=64")
        self.assert_refused("with rows = 3 it fails", module("x.view(rows, 4, 4)", **SIZED))

    def test_a_module_of_many_tensors_is_captured_in_parts(self):
        parts = "self.layers = nn.Sequential(*[nn.Linear(16, 16) for _ in range(32)])"
        self.file.write_text(module("self.layers(x)", parts=parts), "utf-8")
        with unittest.mock.patch("kevo.capturing.ranking.Ranked.time_compiled", same_as_eager):
            first = adding.run(str(self.file), {"target": "cpu"}, "", str(self.folder))
        self.assertEqual([region["calls"] for region in first["regions"]], [16])
        self.assertEqual(adding.run(str(self.file), {}, "", str(self.folder)), first)


def same_as_eager(ranked):
    ranked.compiled_ms = ranked.eager_ms

"""The fixture of the importer's tests."""

import importlib
import json
import sys
import tempfile
import tomllib
import unittest
from pathlib import Path

import torch
from kevo.importer import Refusal, importing

MODULE = """import torch
from torch import nn
{top}

class Model(nn.Module):
    def __init__(self):
        super().__init__()
        {parts}

    def forward(self, {parameters}):
        return {result}

def get_inputs():
    return [{inputs}]

def get_init_inputs():
    return []
"""


def module(result, parameters="x", inputs="torch.rand(8, 16)", parts="pass", top=""):
    return MODULE.format(**locals())


class ImporterTest(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.file = self.root / "7_My Op.py"
        self.folder = self.root / "out"
        self.enterContext(torch.no_grad())
        self.addCleanup(self.forget)

    def forget(self):
        for name, loaded in list(sys.modules.items()):
            if str(vars(loaded).get("__file__")).startswith(str(self.root)):
                del sys.modules[name]
        sys.path[:] = [path for path in sys.path if not path.startswith(str(self.root))]

    def load(self, name):
        """One of the folder's Python files."""
        sys.path.insert(0, str(self.folder))
        importlib.invalidate_caches()
        return importlib.import_module(name)

    def run_import(self, text, **options):
        self.file.write_text(text, "utf-8")
        self.summary = importing.run(str(self.file), options, "", str(self.folder))
        self.forget()
        self.problem = tomllib.loads((self.folder / "problem.toml").read_text())
        self.binding = json.loads((self.folder / "module.json").read_text())
        self.inputs = {table["name"]: table for table in self.problem["inputs"]}

    def assert_refused(self, words, text, **options):
        with self.assertRaisesRegex(Refusal, words):
            self.run_import(text, **options)

    def ranges(self):
        return {name: table["range"] for name, table in self.inputs.items() if "range" in table}

"""Runs a benchmark's own Python, always on the CPU."""

import contextlib
import importlib
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from ..importer import Refusal


def on_cpu(text: str) -> str:
    text = re.sub(r"""(["'])cuda(:0)?\1""", '"cpu"', text)
    return text.replace(".cuda()", ".cpu()")


def brief(error: BaseException) -> str:
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"


@contextlib.contextmanager
def loaded(sources: dict[str, str], functions: list[str]) -> Iterator[Any]:
    """The module of the first file, which must define the functions."""
    modules = [name.removesuffix(".py") for name in sources]
    hidden = {name: sys.modules.pop(name) for name in modules if name in sys.modules}
    with tempfile.TemporaryDirectory() as folder, torch.no_grad():
        for name, text in sources.items():
            Path(folder, name).write_text(on_cpu(text), "utf-8", "replace")
        sys.path.insert(0, folder)
        try:
            module = importlib.import_module(modules[0])
            if missing := [name for name in functions if not hasattr(module, name)]:
                raise Refusal(f"its reference does not define {' or '.join(missing)}")
            yield module
        except Refusal:
            raise
        except ModuleNotFoundError as error:
            raise Refusal(f"its reference imports {error.name}, which is not installed") from None
        except (Exception, SystemExit) as error:  # its code may raise anything
            raise Refusal(f"its reference fails with {brief(error)}") from error
        finally:
            sys.path.remove(folder)
            for name in modules:
                sys.modules.pop(name, None)
            sys.modules.update(hidden)

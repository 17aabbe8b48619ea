"""The process that kevo starts. Its request.json and answer.json lie beside the package kevo."""

import importlib
import json
import sys
import traceback
from pathlib import Path

from . import Refusal


def serve() -> None:
    """Calls `run` of the module that the command line names."""
    folder = Path(__file__).parents[2]
    name = f"kevo.{sys.argv[1]}" if "." in sys.argv[1] else f"{__package__}.{sys.argv[1]}"
    request = json.loads((folder / "request.json").read_text("utf-8"))
    module = importlib.import_module(name)
    try:
        answer = module.run(**request)
    except Refusal as refusal:
        answer = {"error": str(refusal)}
    except OSError as error:
        answer = {"error": f"{error.filename}: {error.strerror}"}
    except MemoryError:
        answer = {"error": "Python ran out of memory. Use smaller sizes"}
    except Exception as error:  # or else the user would be told that Python is too old
        traceback.print_exc()
        answer = {"error": f"kevo's own Python failed with {type(error).__name__}: {error}"}
    (folder / "answer.json").write_text(json.dumps(answer), "utf-8")

"""`kevo compare`"""

from typing import Any

from ..capturing.sources import load
from ..importer import Refusal
from ..manifest import Manifest
from .comparison import DEFAULT_ROUNDS, compare_subject

SEED = 1  # capture's inputs are those of 0


def run(work: str, modes: list[str] | None, rounds: int | None) -> dict[str, Any]:
    try:
        manifest = Manifest.load(work)
        if not manifest.origin:
            raise Refusal(
                f"{work} was captured from Python, so kevo cannot load its model. "
                "Call kevo.compare(model, inputs, work) there"
            )
        subject = load(manifest.origin, SEED)
        report = compare_subject(subject, work, modes, DEFAULT_ROUNDS if rounds is None else rounds)
    except (ValueError, RuntimeError) as error:
        raise Refusal(str(error)) from None
    return {"report": report.as_json(), "text": f"{report}\n"}

"""Reads the files of a benchmark, and names what is wrong with them."""

from pathlib import Path
from typing import Any, TypeVar

from ..importer import Refusal

Kind = TypeVar("Kind")

MAX_TEXT_BYTES = 16 << 20
KIND_NAMES = {dict: "an object", list: "a list", str: "text", int: "an integer"}


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise Refusal(f"{path} is over the limit of {MAX_TEXT_BYTES >> 20} MiB")
    try:
        return path.read_text("utf-8-sig")
    except UnicodeError:
        raise Refusal(f"{path} is not UTF-8 text; save it as UTF-8") from None


def member(table: Any, key: str, kind: type[Kind], where: str, default: Kind | None = None) -> Kind:
    """With a default, it may be absent or null."""
    if not isinstance(table, dict):
        raise Refusal(f"{where} must be an object")
    value = default if table.get(key) is None else table[key]
    if not isinstance(value, kind):
        raise Refusal(f"{where} needs `{key}`, which is {KIND_NAMES[kind]}")
    return value


def refuse_unknown_settings(settings: dict[str, object], known: list[str]) -> None:
    for name in sorted(settings.keys() - known):
        raise Refusal(f"--set names '{name}', and it has only: {', '.join(known) or 'nothing'}")

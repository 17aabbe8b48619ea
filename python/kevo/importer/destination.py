"""The folder that an import writes. Its module.json remembers what was written, and from what."""

import ast
import codecs
import hashlib
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from . import Refusal
from .source import Source

RECORD = "module.json"
FORMAT = 2  # a folder of another format is written anew


@dataclass
class Options:
    target: str = "cuda"
    settings: str = ""  # as in "batch_size=16, shape=(64, 64)"
    memory_gib: float | None = None
    dtype: str = ""  # PyTorch's name for the type that the module is converted to
    dynamic: str = ""  # as in "batch_size=1..64,length=1..2048"
    cases: str = ""  # as in "batch_size=1:weight=9,batch_size=64"

    def values(self) -> dict[str, object]:
        try:
            call = ast.parse(f"settings({self.settings})", mode="eval").body
            if isinstance(call, ast.Call) and not call.args:
                return {str(item.arg): ast.literal_eval(item.value) for item in call.keywords}
        except (ValueError, SyntaxError):
            pass
        raise Refusal(f"--set takes values such as batch_size=16,dim=512, not '{self.settings}'")


def digest(content: bytes) -> str:
    """A byte-order mark or another line ending is no edit."""
    plain = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    return hashlib.sha256(plain).hexdigest()[:16]


def digest_of_file(path: Path) -> str | None:
    return digest(path.read_bytes()) if path.is_file() else None


class Destination:
    def __init__(self, folder: Path, source: Source) -> None:
        self.folder = folder
        self.source = source
        self.source_path = os.path.relpath(source.path, folder.resolve())
        self.origin: dict[str, Any] = {}
        if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
            return
        try:
            self.origin = json.loads((folder / RECORD).read_text("utf-8-sig"))["origin"]
            is_same = self.origin["file"] == self.source_path or self.is_source_unchanged()
        except (OSError, ValueError, KeyError, TypeError):
            is_same = False
        if not is_same:
            raise Refusal(
                f"{folder} exists, and was not imported from this file. Choose another folder "
                "with `kevo add --name` or `--output`"
            )

    def is_source_unchanged(self) -> bool:
        return bool(self.origin.get("digest") == digest(self.source.text.encode()))

    def options(self, given: dict[str, Any]) -> Options:
        """What is not given stays as in the last import."""
        return Options(**(self.origin.get("options", {}) | given))

    def is_current(self, name: str, options: Options) -> bool:
        beside = Path(self.source.path).parent
        return (
            self.is_source_unchanged()
            and self.origin.get("format") == FORMAT
            and (self.origin["name"], self.origin["options"]) == (name, asdict(options))
            and all((self.folder / file).is_file() for file in self.origin["written"])
            and all(
                digest_of_file(beside / file) == self.origin["written"][file]
                for file in self.origin["siblings"]
            )
        )

    def edited(self) -> list[str]:
        written = self.origin.get("written", {})
        return [
            file
            for file, known in written.items()
            if digest_of_file(self.folder / file) not in (None, known)
        ]

    def needs_writing(self, file: str, content: bytes) -> bool:
        present = digest_of_file(self.folder / file)
        last_written = self.origin.get("written", {}).get(file)
        if present is None or present == last_written:
            return present != digest(content)
        if digest(content) in (present, last_written):
            return False
        raise Refusal(
            f"this would overwrite your edits to {self.folder / file}. Remove that file, import "
            f"to another folder with `kevo add --output`, or use {self.folder} as it is"
        )

    def write(
        self, files: dict[str, bytes], binding: dict[str, Any], facts: dict[str, Any]
    ) -> None:
        due = {file: files[file] for file in files if self.needs_writing(file, files[file])}
        self.origin = facts | {
            "format": FORMAT,
            "file": self.source_path,
            "digest": digest(self.source.text.encode()),
            "written": {file: digest(content) for file, content in files.items()},
        }
        due[RECORD] = json.dumps(binding | {"origin": self.origin}, indent=2).encode() + b"\n"
        for file, content in due.items():
            (self.folder / file).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / file).write_bytes(content)

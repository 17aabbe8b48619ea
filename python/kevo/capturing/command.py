"""`kevo capture`, and `kevo add` of a module that is too large for one problem."""

from pathlib import Path
from typing import Any

from ..importer import Refusal
from ..importer.destination import Options, digest
from ..importer.importing import pytorch_type, require_pytorch
from ..importer.names import problem_name
from ..importer.source import Source
from ..manifest import FILE, Manifest

FOR_THE_HUB = ("batch", "length", "tokens", "static_cache")


def capture_origin(origin: dict[str, Any], folder: str, **settings: Any) -> dict[str, Any]:
    require_pytorch()
    from .capture import Settings, capture_subject  # loading PyTorch takes seconds
    from .sources import load

    chosen = Settings(origin.get("train", False), target=origin.get("target"), **settings)
    chosen.origin = origin
    manifest = capture_subject(load(origin), Path(folder), chosen)
    return manifest.as_json() | {"folder": folder}


def run(origin: dict[str, Any], folder: str, settings: dict[str, Any]) -> dict[str, Any]:
    path = Path(origin["model"])
    is_file = path.suffix.lower() == ".py"
    if is_file and (given := [key for key in FOR_THE_HUB if key in origin]):
        option = given[0].replace("_", "-")
        raise Refusal(f"--{option} is for a Hugging Face model; a file makes its own calls")
    if not is_file and "settings" in origin:
        raise Refusal("--set is for a Python file")
    if "dtype" in origin:
        origin["dtype"] = pytorch_type(origin["dtype"])
    if is_file or path.is_dir():
        origin["model"] = str(path.resolve())
    name = problem_name(path.stem if is_file else path.resolve().name)
    return capture_origin(origin, folder, **({"name": name} | settings))


def add_in_parts(source: Source, given: dict[str, Any], name: str, folder: str) -> dict[str, Any]:
    """Like an import, it remembers its options, and is not repeated while nothing changes."""
    try:
        last = Manifest.load(folder) if (Path(folder) / FILE).is_file() else None
    except ValueError as error:
        raise Refusal(str(error)) from None
    if last and (last.origin.get("model") != source.path or "import" not in last.origin):
        raise Refusal(f"{folder} holds another capture. Choose a folder with `kevo add --output`")
    given = (last.origin["import"]["options"] if last else {}) | given
    name = name or (last.origin["import"]["name"] if last else problem_name(Path(source.path).stem))
    record = {"options": given, "name": name, "digest": digest(source.text.encode())}
    if last and last.origin["import"] == record:
        return last.as_json() | {"folder": folder}
    options = Options(**given)
    if options.dynamic or options.cases:
        raise Refusal(
            "it is too large for one problem, and --dynamic and --case are for one. Give it "
            "get_calls() with the sizes that occur"
        )
    require_pytorch()
    from ..importer.sizes import chosen_sizes

    sizes = chosen_sizes(Source(source.path, source.text, options.dtype), options)
    settings = ", ".join(f"{key}={value!r}" for key, value in sizes.items())
    origin = {"model": source.path, "settings": settings, "import": record}
    origin |= {"dtype": options.dtype, "target": options.target}
    return capture_origin(origin, folder, name=name)

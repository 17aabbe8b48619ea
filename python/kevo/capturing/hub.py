"""A model of Hugging Face's by its name, with example calls for text, pictures or sound."""

import importlib
import itertools
import sys
from typing import Any

import torch

from ..importer import Refusal
from .calls import Call, Subject

DEFAULT_LENGTHS = (24, 48)
DEFAULT_TOKENS = 16
SAMPLE_RATE = 16000
TEXT = """The harbour froze in the second week of January, and the ferry stayed at its pier until
March. People walked to the island instead, pulling sledges with flour, lamp oil and the post. Why
does sea water freeze later than a lake? Salt lowers its freezing point to about -1.8 degrees, and
the cooled water sinks before it can turn to ice. The teacher measured the thickness each morning at
7:30, wrote the figure on a board by the church, and closed the path when it fell below 15 cm.
def is_safe(thickness): return thickness >= 15. Nobody fell through that year, though a horse
refused to cross, and had to wait for the spring like the ferry."""


def pictures(batch: int, channels: int, height: int, width: int) -> torch.Tensor:
    """Noise at several scales, as photographs have."""
    layers = [torch.randn(batch, channels, side, side) * side**-0.5 for side in (2, 8, 32, 128)]
    resize = torch.nn.functional.interpolate
    return sum(resize(layer, (height, width), mode="bilinear") for layer in layers)


def sound(seconds: int) -> Any:
    """The harmonics of a pitch that wanders, in bursts like syllables."""
    times = torch.arange(seconds * SAMPLE_RATE) / SAMPLE_RATE
    pitch = 120 + 80 * torch.rand(()) + 30 * (5 * times).sin()
    phase = 2 * torch.pi * pitch.cumsum(0) / SAMPLE_RATE
    voice = sum(torch.rand(()) / n * (n * phase).sin() for n in range(1, 12))
    return (0.2 * voice * (12 * times).sin().relu() + 0.01 * torch.randn_like(times)).numpy()


def picture_shape(config: Any) -> tuple[int, ...]:
    if shape := getattr(config, "pretrained_cfg", {}).get("input_size"):
        return tuple(shape)
    side = getattr(config, "image_size", 224)
    return (getattr(config, "num_channels", 3), *((side, side) if isinstance(side, int) else side))


def inputs_for(library: Any, model: Any, name: str, batch: int, length: int) -> dict[str, Any]:
    kind = model.main_input_name
    if kind == "input_ids":
        tokens = torch.tensor(library.AutoTokenizer.from_pretrained(name)(TEXT)["input_ids"])
        ids = tokens[(torch.randint(len(tokens), (batch, 1)) + torch.arange(length)) % len(tokens)]
        mask = torch.ones_like(ids)
        if not model.can_generate():  # its batches are padded
            mask[1:, length - length // 4 :] = 0
        return {kind: ids, "attention_mask": mask}
    if kind == "pixel_values":
        return {kind: pictures(batch, *picture_shape(model.config))}
    if kind in ("input_features", "input_values"):
        extract = library.AutoFeatureExtractor.from_pretrained(name)
        sounds = [sound(1 + length // 24) for _ in range(batch)]
        return dict(extract(sounds, sampling_rate=SAMPLE_RATE, return_tensors="pt"))
    raise Refusal(f"kevo cannot make its input {kind}; give example calls in a Python file")


def model_named(library: Any, name: str, dtype: str) -> Any:
    config = library.AutoConfig.from_pretrained(name, trust_remote_code=False)
    kind = getattr(library, (config.architectures or ["AutoModel"])[0], library.AutoModel)
    if config.model_type == "timm_wrapper":
        kind = library.AutoModelForImageClassification
    return kind.from_pretrained(name, dtype=getattr(torch, dtype) if dtype else "auto")


def load_pretrained(origin: dict[str, Any], device: str, seed: int) -> Subject:
    name, train = origin["model"], origin.get("train", False)
    try:
        library = importlib.import_module("transformers")
    except ImportError:
        raise Refusal(f"{sys.executable} needs `pip install transformers` to load it") from None
    library.logging.set_verbosity_error()
    library.logging.disable_progress_bar()
    try:
        model = model_named(library, name, origin.get("dtype", "")).to(device).eval()
        generates = model.can_generate() and not train
        is_text = model.main_input_name == "input_ids"
        batches = origin.get("batch") or ([1] if generates else [2, 4])
        # Another seed also gives lengths that were not captured.
        lengths = [max(2, n - 3 * seed) for n in origin.get("length") or DEFAULT_LENGTHS]
        torch.manual_seed(seed)
        calls = [
            inputs_for(library, model, name, *sizes)
            for sizes in itertools.product(batches, lengths if is_text else lengths[:1])
        ]
    except (OSError, ValueError, ImportError) as error:
        raise Refusal(f"transformers cannot load it: {' '.join(str(error).split())}") from error
    tokens = origin.get("tokens") or DEFAULT_TOKENS
    for call in calls:
        for key, tensor in call.items():
            call[key] = tensor.to(device, model.dtype if tensor.is_floating_point() else None)
        if generates:
            call |= {"max_new_tokens": tokens, "min_new_tokens": tokens, "do_sample": False}
            if origin.get("static_cache"):
                call |= {"cache_implementation": "static", "disable_compile": True}
        elif model.can_generate():  # it is trained to predict tokens
            shape = (len(call[model.main_input_name]), tokens)
            made_up = torch.randint(model.config.vocab_size, shape, device=device)
            call |= {"labels": call.get("input_ids", made_up), "use_cache": False}
    method = "generate" if generates else "forward"
    return Subject(model, [Call((), call) for call in calls], method)

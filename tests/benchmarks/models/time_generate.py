"""Tokens a second of Hugging Face's `generate` on llama_decode.py's model, patched and not.

usage: time_generate.py WORK
`generate` compiles its decoding step by itself, and reads each token on the host.
"""

import copy
import statistics
import sys
from pathlib import Path

import kevo
import torch
from kevo.capturing.calls import Subject, as_calls
from kevo.capturing.sources import load
from kevo.comparing.contender import Contender
from kevo.comparing.timing import gain_of, race
from transformers import CompileConfig

PROMPT, TOKENS = 256, 257  # the last token is not cached, so the cache has the captured length


def main(work):
    original = load({"model": str(Path(__file__).with_name("llama_decode.py"))}).model.llama
    patched = kevo.patch(copy.deepcopy(original), work, regions="all")
    call = {
        "input_ids": torch.randint(3, 1000, (1, PROMPT), device="cuda"),
        "min_new_tokens": TOKENS,
        "max_new_tokens": TOKENS,
        "do_sample": False,
        "cache_implementation": "static",
    }

    class Generating(Contender):
        def applied(self):  # the patch stays
            return torch.no_grad()

    def contender(model):
        model.generation_config.compile_config = CompileConfig(mode="max-autotune")
        return Generating(Subject(model, as_calls(call), "generate"), train=False).warm_up()

    times = race({"original": contender(original), "patched": contender(patched)}, 7)
    for name, each in times.items():
        print(f"{name}: {1000 * TOKENS / statistics.median(each):.0f} tokens/s")
    print(gain_of(times["original"], times["patched"]), kevo.counts(patched))


if __name__ == "__main__":
    main(*sys.argv[1:])

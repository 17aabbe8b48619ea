"""Tokens a second of a Hugging Face model, patched and not.

usage: time_tokens.py WORK WAY
WORK was captured from the model's name, with --static-cache. WAY is `generate`, which compiles its
step by itself, or `loop`: the manual's CUDA graph of a step, compiled with max-autotune.
"""

import copy
import statistics
import sys

import kevo
import torch
from kevo.capturing.ranking import elapsed_ms
from kevo.capturing.sources import load
from kevo.comparing.timing import gain_of, race
from kevo.manifest import Manifest
from transformers import StaticCache

PROMPT, TOKENS = 48, 192
GPU = torch.device("cuda")


class Generate:
    def __init__(self, model, prompt):
        self.model, self.prompt = model, prompt

    def milliseconds(self):
        lengths = {"min_new_tokens": TOKENS, "max_new_tokens": TOKENS}
        options = {"do_sample": False, "cache_implementation": "static"}
        return elapsed_ms(lambda: self.model.generate(self.prompt, **lengths, **options), GPU)


class Loop:
    """Its time leaves out the prompt."""

    def __init__(self, model, prompt):
        self.model, self.prompt = model, prompt
        self.cache = StaticCache(config=model.config, max_cache_len=PROMPT + TOKENS)
        self.token, self.graph = self.next_token(prompt), kevo.CUDAGraph()
        step = torch.compile(self.next_token, mode="max-autotune-no-cudagraphs")
        self.token.copy_(step(self.token))
        with torch.cuda.graph(self.graph):
            self.token.copy_(step(self.token))

    def next_token(self, tokens):
        return self.model(tokens, past_key_values=self.cache, logits_to_keep=1).logits.argmax(-1)

    def decode(self):
        for _ in range(TOKENS):
            self.graph.replay()
            self.token.item()

    def milliseconds(self):
        self.cache.reset()
        self.token.copy_(self.next_token(self.prompt))
        return elapsed_ms(self.decode, GPU)


@torch.no_grad()
def main(work, way):
    original = load(Manifest.load(work).origin).model
    patched = kevo.patch(copy.deepcopy(original), work, regions="all")
    prompt = torch.randint(3, 1000, (1, PROMPT), device=GPU)
    kind = {"generate": Generate, "loop": Loop}[way]
    contenders = {"original": kind(original, prompt), "patched": kind(patched, prompt)}
    for contender in [*contenders.values()] * 3:
        contender.milliseconds()
    times = race(contenders, 15)
    for name, each in times.items():
        print(f"{name}: {1000 * TOKENS / statistics.median(each):.0f} tokens/s")
    print(gain_of(times["original"], times["patched"]), kevo.counts(patched))


if __name__ == "__main__":
    main(*sys.argv[1:])

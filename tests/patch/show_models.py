"""Shows that patched models give the original's tokens, labels and losses, with the real judge.

usage: show_models.py (WORK | llama | training | bert | resnet | whisper)...

WORK is a folder that `kevo capture` wrote for the CPU. A name stands for a tiny model. One region
of each gets a plain kernel from kernels/, so the times mean nothing. `kevo` must be on PATH.
"""

import copy
import sys
import tempfile
from pathlib import Path

import kevo
import plain_kernels
import tiny_models
import torch
from kevo.capturing import sources
from kevo.capturing.calls import Subject, as_calls
from kevo.manifest import Manifest

TINY = {  # the model, a call of a given length, and the method
    "llama": (tiny_models.llama, tiny_models.prompt, "generate"),
    "training": (tiny_models.llama, tiny_models.batch, "forward"),
    "bert": (tiny_models.bert, lambda n: (tiny_models.tokens(n),), "forward"),
    "resnet": (tiny_models.resnet, lambda n: (torch.randn(n, 3, 16, 16),), "forward"),
    "whisper": (
        tiny_models.whisper,
        lambda n: {"input_features": torch.randn(1, 4, 16), "max_new_tokens": n},
        "generate",
    ),
}


def subject_of(word, scratch):
    """The work folder, and the model with calls that were not captured."""
    if word not in TINY:
        return Path(word), sources.load(Manifest.load(word).origin, seed=1)
    make, call, method = TINY[word]
    model, work, train = make(), Path(scratch, word), word == "training"
    calls = [call(4), call(6)]
    kevo.capture(model, calls, work, method=method, train=train, name=f"tiny_{word}", compile=False)
    return work, Subject(model, as_calls([call(5), call(9)]), method)


def answers(subject):
    """Tokens or labels."""
    run = subject.model if subject.method == "forward" else getattr(subject.model, subject.method)
    with torch.no_grad():
        results = [run(*call.args, **call.kwargs) for call in subject.calls]
    return [x if isinstance(x, torch.Tensor) else x[0].argmax(-1) for x in results]


def losses(model, calls):
    optimizer, found = torch.optim.AdamW(model.train().parameters(), 3e-3), []
    for step in range(50):
        found.append(model(**calls[step % len(calls)].kwargs).loss)
        found[-1].backward()
        optimizer.step()
        optimizer.zero_grad()
    return torch.stack(found).detach()


def show(word, scratch):
    torch.manual_seed(0)
    work, subject = subject_of(word, scratch)
    for problem, source in plain_kernels.sources_for(work).items():
        plain_kernels.crown(work, problem, source)
    if Manifest.load(work).train:
        expected = losses(copy.deepcopy(subject.model), subject.calls)
        found = losses(kevo.patch(subject.model, work, regions="all"), subject.calls)
        torch.testing.assert_close(found, expected, rtol=1e-3, atol=0)
        gap = ((found - expected) / expected).abs().max()
        outcome = (
            f"losses from {found[0]:.3f} to {found[-1]:.3f}, within {gap:.1e} of the original's"
        )
    else:
        expected = answers(subject)
        kevo.patch(subject.model, work, regions="all")
        torch.testing.assert_close(answers(subject), expected)
        outcome = f"the same {sum(x.numel() for x in expected)} tokens or labels"
    counts = kevo.counts(subject.model)
    assert all(counts.covered.values()), counts
    print(f"{word}: {outcome}; {counts}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for argument in sys.argv[1:] or sys.exit(__doc__):
            show(argument, folder)

"""Times smol_training.py with Liger's kernels, as `kevo compare` times an original.

usage: time_liger.py LOSS MODE...
LOSS is `fused` (Liger's default), `unfused` or `pytorch`. A MODE is eager, graphs or compile.
"""

import statistics
import sys
from pathlib import Path

import torch
from kevo.capturing.sources import load
from kevo.comparing.contender import Contender
from kevo.comparing.timing import race
from liger_kernel.transformers import apply_liger_kernel_to_llama


def main(loss, *modes):
    apply_liger_kernel_to_llama(
        fused_linear_cross_entropy=loss == "fused", cross_entropy=loss == "unfused"
    )
    for mode in modes:
        subject = load({"model": str(Path(__file__).with_name("smol_training.py"))})
        subject.model.train()
        if mode == "compile":
            subject.model = torch.compile(subject.model, mode="max-autotune")
        contender = Contender(subject, train=True, replayed=mode == "graphs").warm_up()
        times = race({mode: contender}, 15)[mode]
        print(f"Liger with the {loss} loss, {mode}: {statistics.median(times):.4g} ms", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

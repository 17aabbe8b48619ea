"""Liger's function waits three times for the GPU, to count and check the labels. So its kernel is
recorded here, and only that is timed."""

from collections.abc import Callable
from unittest import mock

import torch
from liger_kernel.ops import cross_entropy as liger


def baseline(logits: torch.Tensor, labels: torch.Tensor) -> Callable[[], torch.Tensor]:
    kernel = liger.liger_cross_entropy_kernel
    with mock.patch.object(liger, "liger_cross_entropy_kernel") as recorder:
        losses, *_ = liger.cross_entropy_forward(
            logits, labels, None, -100, 0.0, 0.0, "none", None, False, loss_dtype=torch.float32
        )
    grid = recorder.__getitem__.call_args.args[0]
    arguments = recorder[grid].call_args.kwargs

    def launch() -> torch.Tensor:
        kernel[grid](**arguments)
        return losses

    return launch

from torch import Tensor


def inputs(logits: Tensor, timed: bool) -> None:
    if timed:  # as spread out as a model's are
        logits *= 4

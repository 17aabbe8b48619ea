from torch import Tensor


def inputs(x: Tensor) -> None:
    x /= 16  # so that normal logits have a deviation of 2; otherwise each softmax is one spike

import torch
from torch import Tensor


def inputs(x: Tensor, router_logits: Tensor, EXPERTS: int, timed: bool) -> None:
    x /= 32  # so that the gates are near 1, as in a trained model
    if timed:  # some experts are more popular than others
        router_logits += torch.linspace(-0.5, 0.5, EXPERTS)[torch.randperm(EXPERTS)].to(x.device)

"""A module with a nested parameter, a mask, a scalar and a literal."""

import torch

size = 8


class Options:
    def __init__(self, eps: float) -> None:
        self.eps, self.window, self.noise = eps, (3, 3), torch.randn(2)


class Model(torch.nn.Module):
    def __init__(self, features: int, options: Options, drop: float = 0.5) -> None:
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.LayerNorm(features), torch.nn.Dropout(drop))
        torch.nn.init.normal_(self.layers[0].weight)

    def forward(
        self, x: torch.Tensor, mask: torch.Tensor, gain: float, axis: int
    ) -> tuple[torch.Tensor, torch.Tensor]:
        y = self.layers[1](x * self.layers[0].weight * gain * mask)
        return y, (y > 0).flip(axis)


def get_init_inputs() -> list[object]:
    return [size, Options(1e-6)]

"""ViT-base's architecture, with random weights. A call classifies 32 pictures."""

import torch
from transformers import AutoModelForImageClassification, ViTConfig
from unmasked import UNMASKED

layers = 12
batch = 32


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.vit = AutoModelForImageClassification.from_config(
            ViTConfig(num_hidden_layers=layers, num_labels=1000),
            dtype=torch.bfloat16,
            attn_implementation=UNMASKED,
        )

    def forward(self, pictures):
        return self.vit(pictures).logits


def get_init_inputs():
    return []


def get_inputs():
    return [torch.randn(batch, 3, 224, 224, dtype=torch.bfloat16)]

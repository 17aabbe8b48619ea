"""SmolLM2-135M's architecture, with random weights. A call gives the loss of a batch."""

import torch
from transformers import AutoModelForCausalLM, LlamaConfig
from unmasked import UNMASKED

layers = 30
batch = 4
length = 2048
VOCABULARY = 49152


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        config = LlamaConfig(
            vocab_size=VOCABULARY,
            hidden_size=576,
            intermediate_size=1536,
            num_hidden_layers=layers,
            num_attention_heads=9,
            num_key_value_heads=3,
            rms_norm_eps=1e-5,
            tie_word_embeddings=True,
        )
        self.smol = AutoModelForCausalLM.from_config(
            config, dtype=torch.bfloat16, attn_implementation=UNMASKED
        )

    def forward(self, tokens):
        return self.smol(input_ids=tokens, labels=tokens, use_cache=False).loss


def get_init_inputs():
    return []


def get_inputs():
    return [torch.randint(VOCABULARY, (batch, length))]

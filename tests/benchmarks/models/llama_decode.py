"""Llama 3.2 1B's architecture, with random weights. A call decodes one token at batch 1."""

import torch
from transformers import AutoModelForCausalLM, LlamaConfig

layers = 16
cache_length = 512
VOCABULARY = 128256


class LayerCache(torch.nn.Module):
    """Full from the start, so that no prompt has to be read."""

    def __init__(self):
        super().__init__()
        for name in ("keys", "values"):
            self.register_buffer(name, torch.randn(1, 8, cache_length, 64, dtype=torch.bfloat16))


class CacheAt:
    """Unlike Hugging Face's StaticCache it keeps no count, so a call can be repeated."""

    def __init__(self, caches, position):
        self.caches, self.position = caches, position

    def update(self, keys, values, layer, *_, **__):
        cache = self.caches[layer]
        cache.keys.index_copy_(2, self.position, keys)
        cache.values.index_copy_(2, self.position, values)
        return cache.keys, cache.values


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        config = LlamaConfig(
            vocab_size=VOCABULARY,
            hidden_size=2048,
            intermediate_size=8192,
            num_hidden_layers=layers,
            num_attention_heads=32,
            num_key_value_heads=8,
            rms_norm_eps=1e-5,
            tie_word_embeddings=True,
        )
        self.llama = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
        self.caches = torch.nn.ModuleList(LayerCache() for _ in range(layers))

    def forward(self, token, position):
        visible = torch.arange(cache_length, device=position.device) <= position
        logits = self.llama(
            input_ids=token,
            position_ids=position[None],
            attention_mask=visible[None, None, None],
            past_key_values=CacheAt(self.caches, position),
            logits_to_keep=1,
        ).logits
        return logits, logits.argmax(-1)


def get_init_inputs():
    return []


def get_calls():
    positions = range(cache_length - 16, cache_length - 8)
    return [[torch.randint(VOCABULARY, (1, 1)), torch.tensor([place])] for place in positions]


def get_inputs():
    return get_calls()[0]

"""Tiny models of four real architectures, with random weights, and calls for them."""

import torch
import transformers as hf

VOCABULARY = 48


def tokens(length, batch=1):
    return torch.randint(3, VOCABULARY, (batch, length))


def llama(layers=2):
    config = hf.LlamaConfig(
        vocab_size=VOCABULARY,
        hidden_size=16,
        intermediate_size=24,
        num_hidden_layers=layers,
        num_attention_heads=2,
        initializer_range=0.3,
        eos_token_id=None,
    )
    return hf.LlamaForCausalLM(config).eval()


def prompt(length):
    return {"input_ids": tokens(length), "max_new_tokens": 3, "do_sample": False}


def batch(length):
    text = tokens(length, batch=2)
    return {"input_ids": text, "labels": text.clone(), "use_cache": False}


def bert():
    config = hf.BertConfig(
        vocab_size=VOCABULARY,
        hidden_size=16,
        intermediate_size=24,
        num_hidden_layers=1,
        num_attention_heads=2,
        initializer_range=0.3,
    )
    return hf.BertForMaskedLM(config).eval()


def resnet():
    config = hf.ResNetConfig(
        embedding_size=4, hidden_sizes=[4], depths=[1], layer_type="basic", num_labels=10
    )
    return hf.ResNetForImageClassification(config).eval()


def whisper():
    config = hf.WhisperConfig(
        vocab_size=VOCABULARY,
        num_mel_bins=4,
        d_model=16,
        encoder_layers=1,
        decoder_layers=1,
        encoder_attention_heads=2,
        decoder_attention_heads=2,
        encoder_ffn_dim=24,
        decoder_ffn_dim=24,
        max_source_positions=8,
        max_target_positions=16,
        init_std=0.3,
        pad_token_id=0,
        bos_token_id=1,
        eos_token_id=2,
        decoder_start_token_id=1,
        begin_suppress_tokens=None,
    )
    return hf.WhisperForConditionalGeneration(config).eval()


class Convolutions(torch.nn.Module):
    breaks = False

    def __init__(self):
        super().__init__()
        self.first = torch.nn.Conv2d(3, 4, 3, padding=1, bias=False)
        self.norm = torch.nn.BatchNorm2d(4)
        self.norm.running_mean.normal_()
        self.second = torch.nn.Conv2d(4, 2, 1)

    def constants(self):
        norm = self.norm
        return self.first.weight, norm.weight, norm.bias, norm.running_mean, norm.running_var

    def forward(self, images):
        features = self.second(self.norm(self.first(images)).relu())
        if self.breaks:
            torch._dynamo.graph_break()
        return features


def convolutions():
    return Convolutions().eval()

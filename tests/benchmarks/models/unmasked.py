"""When it is traced or recorded, transformers makes a mask even for inputs with no padding. That
keeps PyTorch from its fastest attention. It makes none for an attention of another name."""

from transformers import AttentionInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward

UNMASKED = "unmasked"
AttentionInterface.register(UNMASKED, sdpa_attention_forward)

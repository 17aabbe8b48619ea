import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

NAME = "cuDNN"


def baseline(
    q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, grad_out: torch.Tensor
) -> tuple[torch.Tensor, ...]:
    q, k, v = (each.detach().requires_grad_() for each in (q, k, v))
    with torch.enable_grad(), sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
        out = scaled_dot_product_attention(q, k, v, is_causal=True)
    return tuple(torch.autograd.grad(out, (q, k, v), grad_out))

from baseline import baseline as attention
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel


def baseline(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
        return attention(q, k, v)

import math

from liger_kernel.ops.fused_linear_cross_entropy import fused_linear_cross_entropy_forward
from torch import Tensor


def baseline(x: Tensor, w: Tensor, labels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Its forward pass computes the gradients, and its backward pass would only scale them."""
    losses, *_, grad_x, grad_w, _ = fused_linear_cross_entropy_forward(
        x,
        w,
        labels,
        reduction="none",
        compute_gradients=True,
        weight_requires_grad=True,
        # One chunk. Its default saves memory with 128 chunks, each of which rewrites grad_w.
        chunk_mem_const=math.ceil(len(w) / x.shape[1]),
    )
    return losses, grad_x, grad_w

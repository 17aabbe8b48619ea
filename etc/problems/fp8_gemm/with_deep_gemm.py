import deep_gemm
import torch
from torch import Tensor


def baseline(x: Tensor, x_scale: Tensor, w: Tensor, w_scale: Tensor) -> Tensor:
    y = torch.empty(len(x), len(w), dtype=torch.bfloat16, device=x.device)
    deep_gemm.fp8_gemm_nt(
        (x, x_scale), (w, w_scale), y, compiled_dims="nk", disable_ue8m0_cast=True
    )
    return y

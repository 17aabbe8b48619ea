from fla.ops.gla import chunk_gla
from torch import Tensor


def baseline(q: Tensor, k: Tensor, v: Tensor, g: Tensor) -> Tensor:
    return chunk_gla(q, k, v, g)[0]

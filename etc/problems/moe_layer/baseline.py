import torch
import torch.nn.functional as F
from reference import TOP_K
from torch import Tensor


def baseline(x: Tensor, router_logits: Tensor, w_gate_up: Tensor, w_down: Tensor) -> Tensor:
    logits, experts = router_logits.topk(TOP_K)
    experts = experts.flatten()
    order = experts.argsort()
    ends = (experts <= torch.arange(len(w_down), device=x.device)[:, None]).sum(1).int()
    gate, up = torch._grouped_mm(x[order // TOP_K], w_gate_up.mT, offs=ends).chunk(2, -1)
    results = torch._grouped_mm(F.silu(gate) * up, w_down.mT, offs=ends)
    places = torch.empty_like(order).scatter_(0, order, torch.arange(len(order), device=x.device))
    return (results[places.view(-1, TOP_K)] * logits.softmax(-1)[..., None]).sum(1).to(x.dtype)

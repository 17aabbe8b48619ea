import torch


def reference(
    q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, grad_out: torch.Tensor
) -> tuple[torch.Tensor, ...]:
    q, k, v = (each.detach().requires_grad_() for each in (q, k, v))
    with torch.enable_grad():
        scores = q @ k.transpose(-1, -2) / q.shape[-1] ** 0.5
        later = torch.ones(scores.shape[-2:], dtype=torch.bool, device=q.device).triu(1)
        out = scores.masked_fill(later, -torch.inf).softmax(-1) @ v
    return tuple(torch.autograd.grad(out, (q, k, v), grad_out))

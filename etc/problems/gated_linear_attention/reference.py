import math

import torch
import torch.nn.functional as F
from torch import Tensor

# The recurrence, unrolled over this many tokens so that the judge can afford it. The factors below
# reach exp(5 * STEP), which only float64 holds.
STEP = 128


def reference(q: Tensor, k: Tensor, v: Tensor, g: Tensor) -> Tensor:
    tokens, head_dim = q.shape[1], q.shape[3]

    def in_steps(x: Tensor) -> Tensor:  # [batch, step, head, token, HEAD_DIM]
        padded = F.pad(x.double(), (0, 0, 0, 0, 0, -tokens % STEP))
        return padded.unflatten(1, (-1, STEP)).transpose(2, 3)

    decay = in_steps(g).cumsum(3).exp()
    q, k, v = in_steps(q) * decay, in_steps(k) / decay, in_steps(v)
    whole_decay = decay[..., -1:, :]
    gains = (k * whole_decay).mT @ v
    states = [torch.zeros_like(gains[:, 0])]
    for gain, kept in zip(gains.unbind(1), whole_decay.mT.unbind(1), strict=True):
        states.append(torch.addcmul(gain, kept, states[-1]))
    out = (q @ k.mT).tril() @ v + q @ torch.stack(states[:-1], 1)
    return out.transpose(2, 3).flatten(1, 2)[:, :tokens] / math.sqrt(head_dim)

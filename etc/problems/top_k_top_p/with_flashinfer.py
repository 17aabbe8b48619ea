from flashinfer import softmax, top_k_mask_logits, top_k_renorm_probs, top_p_renorm_probs
from torch import Tensor


def from_logits(logits: Tensor, top_k: Tensor, top_p: Tensor) -> Tensor:
    return top_p_renorm_probs(softmax(top_k_mask_logits(logits, top_k)), top_p)


def from_probabilities(logits: Tensor, top_k: Tensor, top_p: Tensor) -> Tensor:
    return top_p_renorm_probs(top_k_renorm_probs(softmax(logits), top_k), top_p)

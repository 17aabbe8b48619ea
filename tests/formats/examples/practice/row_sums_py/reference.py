import torch


def generate_input(rows, seed):
    generator = torch.Generator(device="cuda").manual_seed(seed)
    x = torch.randn(16, rows, device="cuda", generator=generator).T
    return x, torch.empty(rows, device="cuda")


def ref_kernel(data):
    x, sums = data
    sums[...] = x.sum(1)
    return sums

"""Turns a PyTorch module in KernelBench's form into a problem folder."""


class Refusal(Exception):
    """Why a file cannot be imported, and the fix."""


class TooLarge(Refusal):
    """The module has more tensors than one problem can have."""


def first_line(error: BaseException) -> str:
    return str(error).strip().split("\n")[0]

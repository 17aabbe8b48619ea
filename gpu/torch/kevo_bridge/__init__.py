"""Runs a problem's reference.py and its baselines on tensors that a device's worker shares."""

from typing import Any

Message = dict[str, Any]


class Mistake(Exception):
    """Something wrong with what a problem's function did, which needs no traceback."""

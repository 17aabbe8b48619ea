"""Turns a live model into a work folder of problems."""


class LeftOut(Exception):
    """Why a region cannot become a problem."""

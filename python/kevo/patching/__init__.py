"""Runs a model with champions in place of its captured regions.

A wheel that needs no kevo carries the modules that `wheel.RUNTIME` names.
"""

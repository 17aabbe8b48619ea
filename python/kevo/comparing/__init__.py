"""Compares a patched model with the original, and decides which regions are worth using."""

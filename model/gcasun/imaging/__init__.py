"""Bytes to pixels, and densities to pictures."""

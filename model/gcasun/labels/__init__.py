"""Reads labelled images, in the layouts that tools and benchmarks use."""

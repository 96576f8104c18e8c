"""Reads and writes labelled images, in the layouts that tools and benchmarks use."""

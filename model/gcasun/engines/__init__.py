"""Run a batch of windows fast."""

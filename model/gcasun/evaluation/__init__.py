"""Measures a checkpoint on labelled photos: scores, calibration and reports."""

"""The gcasun HTTP service."""

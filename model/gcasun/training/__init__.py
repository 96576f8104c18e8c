"""Makes checkpoints. Serving never imports this package."""

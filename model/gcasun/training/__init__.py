"""Makes and scores checkpoints. Serving never imports this package."""

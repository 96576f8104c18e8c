"""The `gcasun` command."""

"""Our checkpoint format, and the import of the authors' file."""

"""The commands that need the theory, and the entry point that joins them to the rest."""

"""The commands that need no theory."""

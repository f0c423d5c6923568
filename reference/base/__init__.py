"""Plumbing: input checks, label codes, limits, progress and text tables."""

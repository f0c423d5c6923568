"""Dim and optimal designs, for any class and size."""

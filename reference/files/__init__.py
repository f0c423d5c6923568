"""Tables, cases and traces on disk."""

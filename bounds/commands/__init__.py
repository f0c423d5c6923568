"""The whole command line. No library code imports from here."""

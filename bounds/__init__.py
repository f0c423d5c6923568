"""What the theory promises about a run."""

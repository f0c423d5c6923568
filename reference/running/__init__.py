"""What surrounds the two algorithms: checked settings, traces, and runs that can pause."""

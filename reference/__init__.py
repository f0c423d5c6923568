"""What runs: the algorithms, their problems, their files and the conformance kit."""

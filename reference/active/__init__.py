"""The paper: one stage loop, two algorithms, their function classes, Dim and designs."""

"""The classes of functions that Algorithm 2 runs on, and the choice of a stage's picks."""

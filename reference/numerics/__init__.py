"""The mathematics that is not the paper's: solvers, kernel features and exact arithmetic."""

"""What claims are made of: formulas, measurements, reports, and the view of a run."""

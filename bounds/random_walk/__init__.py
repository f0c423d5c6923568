"""The crowd companion's claims, about a perturbed random walk."""

"""The paper's claims in the paper's order, each beside its formula."""

"""The judge. It restates the rules, and never calls `active` for them."""

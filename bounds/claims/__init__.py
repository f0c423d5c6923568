"""A claim is an id, its conditions, an observed value and a bound."""

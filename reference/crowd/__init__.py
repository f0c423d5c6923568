"""Wauthier and Jordan's Bayesian model of biased labellers, and the choice of what to ask next."""

from reference.crowd.posterior import Posterior, fit
from reference.crowd.queries import Query, rank_queries, run_queries

__all__ = ["Posterior", "Query", "fit", "rank_queries", "run_queries"]

"""Wauthier and Jordan's Bayesian model of biased labellers, and the choice of what to ask next."""

import sys

from reference.crowd import experiments
from reference.crowd.posterior import Posterior, fit
from reference.crowd.queries import Query, rank_queries, run_queries

__all__ = ["Posterior", "Query", "fit", "rank_queries", "run_queries"]

# Released documentation imports the two experiments under these names.
recovery = sys.modules[f"{__name__}.recovery"] = experiments
shapes = sys.modules[f"{__name__}.shapes"] = experiments

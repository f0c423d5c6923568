"""The first release's documentation names this module."""

from reference.crowd.experiments import shapes_experiment as shapes_experiment

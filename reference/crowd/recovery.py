"""The first release's documentation imports these from here."""

from reference.crowd.experiments import recovery_experiment as recovery_experiment
from reference.crowd.experiments import synthetic_crowd as synthetic_crowd

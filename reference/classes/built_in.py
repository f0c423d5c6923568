"""What the built-in classes share, which is chiefly that a user may replace their methods."""

from copy import copy
from typing import Any, ClassVar, Self

import numpy as np

from reference.base.arrays import Brief, Floats, Indices, ignoring_underflow
from reference.base.frames import RowKeys
from reference.base.pickles import Stored
from reference.classes.checked import Checked
from reference.classes.information import ROUNDING


class BuiltIn(Stored, Brief):
    """The base of the finite, linear and kernel classes."""

    _name_in_traces: ClassVar[str]
    _row_keys: RowKeys = None

    @ignoring_underflow
    def dimension_bracket(self: Any) -> tuple[float, float]:
        """Returns a lower and an upper bound on Dim(F, P). They are loose if D^2 is a user's."""
        if is_inherited(self, "squared_diversity"):
            low, high = self._tight_bracket()
            return low, high
        # Any point may come first, and no point's D^2 is ever more than it is with Q empty.
        scores = Checked(self).squared_diversity(np.arange(0))
        return float(scores.max(initial=0)) * (1 - ROUNDING), float(scores.sum()) * (1 + ROUNDING)

    def _copy_for(self, points: Indices) -> Self:
        """A copy to restrict. A diversity set on the instance counts positions in the whole."""
        restricted = copy(self)
        restricted._row_keys = None
        whole: Any = vars(self).get("squared_diversity")

        def on_points(queried: Indices) -> Floats:
            scores: Floats = np.asanyarray(whole(points[queried]))
            return scores[points]

        if whole is not None:
            vars(restricted)["squared_diversity"] = on_points
        return restricted


def name_in_traces(function_class: Any) -> str | None:
    """The name "finite", "linear" or "kernel", which a subclass shares. Other classes have none."""
    return function_class._name_in_traces if isinstance(function_class, BuiltIn) else None


def keys_of(function_class: Any) -> RowKeys:
    """What the DataFrame that a class was made from calls the points, if it was made from one."""
    return function_class._row_keys if isinstance(function_class, BuiltIn) else None


def is_inherited(function_class: Any, *methods: str) -> bool:
    """Whether these methods are still a built-in class's, so that we know what they compute.

    A user may replace a method in a subclass or on an instance. Call such a method, and assume
    nothing of what it returns.

    >>> from reference import FiniteClass
    >>> class Cautious(FiniteClass):
    ...     def squared_diversity(self, queried):
    ...         return 2 * super().squared_diversity(queried)
    >>> cautious = Cautious([[0, 1], [1, 1]])
    >>> is_inherited(cautious, "fit"), is_inherited(cautious, "fit", "squared_diversity")
    (True, False)
    """
    if not isinstance(function_class, BuiltIn):
        return False
    own = type(function_class)
    base = next(one for one in own.__mro__ if "_name_in_traces" in vars(one))
    return all(
        getattr(own, name) is getattr(base, name) and name not in vars(function_class)
        for name in methods
    )

"""What the built-in classes share: a user may replace their methods."""

from typing import Any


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
    own = type(function_class)
    base = next((one for one in own.__mro__ if one.__module__.startswith("reference.")), None)
    return base is not None and all(
        getattr(own, name) is getattr(base, name) and name not in vars(function_class)
        for name in methods
    )

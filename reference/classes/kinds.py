"""Tells a class's kind. A subclass has its base's kind only in the parts that it inherits."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from reference.classes.finite import FiniteClass
    from reference.classes.linear import RidgeClass

Part = Literal["functions", "squared_diversity", "picks", "fit", "final_model", "everything"]

# The members that each part is computed from. A built-in class need not have them all.
_DIVERSITY = ("squared_diversity", "_inverse")
_RESTRICTING = ("restrict", "_keep", "__copy__", "size", "features", "values")
_FIT = ("fit", "_inverse", "_model")
_MEMBERS: dict[Part, tuple[str, ...]] = {
    "functions": (),
    "squared_diversity": _DIVERSITY,
    "picks": (*_DIVERSITY, *_RESTRICTING),
    "fit": _FIT,
    "final_model": ("final_model", *_FIT),
    "everything": ("final_model", *_FIT, *_DIVERSITY),
}


class Kind(NamedTuple):
    """What may be assumed of a class. For a user's own class, all three are None."""

    name: str | None = None  # "finite", "linear" or "kernel"
    finite: FiniteClass | None = None  # the class itself, if the name is "finite"
    ridge: RidgeClass | None = None  # the class itself, if the name is "linear" or "kernel"


def kind_of(function_class: Any, part: Part = "everything") -> Kind:
    """The kind of the class, as far as `part` goes. Name the part that your code relies on.

    If that part is overridden, in a subclass or on the instance, the class is a user's own: call
    its methods, and assume nothing of what they return. The parts are these.

    "functions": the table `values` or the `features`, whatever is overridden. This decides the
        width, the class's name in a trace, and what a trace's `function` or `weights` mean.
    "squared_diversity": D^2, and so Dim and the lengths of the stages.
    "picks": D^2 and `restrict`, which is all that `select` uses.
    "fit": a stage's least-squares fit.
    "final_model": the run's output, which may use the fit.
    "everything": D^2, the fit and the final model. A proof about a built-in class needs this.

    >>> from reference import FiniteClass
    >>> class Cautious(FiniteClass):
    ...     def squared_diversity(self, queried):
    ...         return 2 * super().squared_diversity(queried)
    >>> cautious = Cautious([[0, 1], [1, 1]])
    >>> kind_of(cautious).name, kind_of(cautious, "fit").name
    (None, 'finite')
    >>> if (finite := kind_of(cautious, "functions").finite) is not None:
    ...     print(len(finite.values))
    2
    """
    # Each built-in class states its `_kind_name`, and the nearest of them is the base.
    base = next((one for one in type(function_class).__mro__ if "_kind_name" in vars(one)), None)
    if base is None or any(_overrides(function_class, base, name) for name in _MEMBERS[part]):
        return Kind()
    name = vars(base)["_kind_name"]
    if name == "finite":
        return Kind(name, finite=function_class)
    return Kind(name, ridge=function_class)


def _overrides(function_class: Any, base: type, name: str) -> bool:
    in_subclass = getattr(type(function_class), name, None) is not getattr(base, name, None)
    return in_subclass or callable(vars(function_class).get(name))

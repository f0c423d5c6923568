"""A claim's condition: the sentence that is printed, and the test that sets the claim aside.

    @condition("the width K_l does not fall with l")
    def rising_width(run: Run) -> None:
        require(..., "it needs a width that does not fall with l")

Only a condition's test may call `require`, and a claim lists all its conditions in `needs`.
"""

from collections.abc import Callable
from dataclasses import dataclass


class NotApplicableError(Exception):
    """A condition of the claim is not met. The message says why."""


class UndecidedError(Exception):
    """It cannot be told whether a condition of the claim is met."""


def require(fact: object, otherwise: str) -> None:
    if not fact:
        raise NotApplicableError(otherwise)


@dataclass(frozen=True)
class Skipped:
    """One part of a claim does not apply, while others may."""

    quantity: str
    reason: str
    stage: int | None = None


@dataclass(frozen=True)
class Condition:
    """Without a `test`, it is an assumption that the input cannot show, and is only printed.

    A claim about runs tests the run before it measures anything. A `late` test is left to the
    claim's own function, since it concerns one row only, or a value that is worked out there.
    """

    says: str
    test: Callable[..., None] | None = None
    late: bool = False

    def __call__(self, *values: object) -> None:
        """Raises a `NotApplicableError` unless the condition is met."""
        if self.test is not None:
            self.test(*values)

    def skips(self, quantity: str, *values: object, stage: int | None = None) -> Skipped | None:
        """What takes the place of a row that needs this condition, if it is not met."""
        try:
            self(*values)
        except NotApplicableError as reason:
            return Skipped(quantity, str(reason), stage)
        return None


def condition(says: str, *, late: bool = False) -> Callable[[Callable[..., None]], Condition]:
    return lambda test: Condition(says, test, late)

"""Pickles that outlive our layout: they hold a version, the name of a class and its data."""

from typing import Any, SupportsIndex

VERSION = 1  # raise it, and migrate, when the attributes of a `Stored` class change

_CLASSES: dict[str, Any] = {}


class Stored:
    """A class whose pickles name no module of ours but `reference`, so that it is free to move."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if cls.__module__.startswith("reference."):
            _CLASSES[cls.__name__] = cls

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        name = type(self).__name__
        if _CLASSES.get(name) is not type(self):  # a user's subclass goes by its own module
            return super().__reduce_ex__(protocol)
        return unpickle, (name, VERSION), self.__getstate__()


def unpickle(name: str, version: int) -> Any:
    """An empty object of the named class, for pickle to fill."""
    if version > VERSION:
        raise ValueError(
            f"this pickle has version {version}, and this poolproof reads up to {VERSION}; "
            "upgrade poolproof"
        )
    return object.__new__(_CLASSES[name])


unpickle.__module__ = "reference"

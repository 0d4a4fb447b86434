"""Records that are worked out only if someone reads them."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self


class Deferred:
    """A dataclass whose fields, which have no defaults, can wait until their first use."""

    @classmethod
    def later(cls, make: Callable[[], Self]) -> Self:
        """The record that `make` will give."""
        waiting = object.__new__(cls)
        vars(waiting)["_make"] = make
        return waiting

    def __getstate__(self) -> dict[str, Any]:
        # A pickle gets the fields, and never the rows that they are made from.
        if make := vars(self).get("_make"):
            vars(self).update(make().__getstate__())
            vars(self).pop("_make", None)
        return vars(self)

    if not TYPE_CHECKING:  # Or a misspelt field would pass the type check.

        def __getattr__(self, name: str) -> Any:
            if name not in self.__dataclass_fields__:
                raise AttributeError(name)
            return self.__getstate__()[name]

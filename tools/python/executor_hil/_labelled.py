"""Values that know their names: that of a signal with a value table, and the mode."""

from collections.abc import Sequence
from typing import Any

from executor_hil._errors import Mistake

Labels = Sequence[tuple[float | str, str]]


class _Labelled:
    """Equal to its number and to its label."""

    number: float | str
    labels: Labels

    @property
    def label(self) -> str | None:
        return next((label for number, label in self.labels if number == self.number), None)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, str):
            return self.number == other
        known = [label for _, label in self.labels]
        # Or a misspelt label would pass every `!=`.
        if other not in known:
            raise Mistake(f"there is no label {other!r}\nhint: choose from {', '.join(known)}")
        return other == self.label

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        # It cannot hash as both, and `not in {"Fault"}` would always pass.
        if self.label not in (None, self.number):
            raise Mistake(
                f"{self!r} equals a label and a number, so no set or dict can look it up\n"
                "hint: use its .label or its .number, or a list"
            )
        return hash(self.number)

    def __str__(self) -> str:
        return self.label or str(self.number)

    def __repr__(self) -> str:
        return f"{self.label} ({self.number})" if self.label not in (None, self.number) else repr(self.number)


class _LabelledInt(_Labelled, int):
    pass


class _LabelledFloat(_Labelled, float):
    pass


class _LabelledStr(_Labelled, str):
    pass


_KINDS: dict[type, Any] = {int: _LabelledInt, float: _LabelledFloat, str: _LabelledStr}


def labelled(number: float | str, labels: Labels) -> Any:  # noqa: ANN401
    value = _KINDS[type(number)](number)
    value.number = number
    value.labels = labels
    return value

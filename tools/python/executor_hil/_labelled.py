"""The value of a signal that has a value table."""

from collections.abc import Sequence
from typing import Any

from executor_hil._errors import Mistake

Labels = Sequence[tuple[float, str]]


class _Labelled:
    """Equal to its number and to its label."""

    number: float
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
            raise Mistake(f"this signal has no label {other!r}\nhint: it has {', '.join(known)}")
        return other == self.label

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.number)

    def __str__(self) -> str:
        return self.label or str(self.number)

    def __repr__(self) -> str:
        return f"{self.label} ({self.number})" if self.label else repr(self.number)


class _LabelledInt(_Labelled, int):
    pass


class _LabelledFloat(_Labelled, float):
    pass


def labelled(number: float, labels: Labels) -> Any:  # noqa: ANN401
    value = _LabelledInt(number) if isinstance(number, int) else _LabelledFloat(number)
    value.number = number
    value.labels = labels
    return value

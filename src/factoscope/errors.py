"""Refusals and notes."""

import sys
import warnings
from collections.abc import Iterable
from numbers import Integral, Real
from types import FrameType

from factoscope.messages import printable, say


class DataError(ValueError):
    """The input cannot be analysed. The message names the cause and says what to do.

    >>> import factoscope as fs
    >>> fs.PCA().fit([[1.0, 2.0]])
    Traceback (most recent call last):
    factoscope.errors.DataError: An analysis needs at least 2 rows...
    """


class DataWarning(UserWarning):
    """Something in the input was set aside or repaired. The same text is in the model's `notes_`.

    >>> import warnings
    >>> import factoscope as fs
    >>> warnings.simplefilter("ignore", fs.DataWarning)
    """

    def __init__(self, note: str) -> None:
        super().__init__(printable(note))
        self.note = note


def warn(notes: Iterable[str]) -> None:
    """Issue each note as a `DataWarning` that points at the user's own line."""
    for note in notes:
        level = 1
        frame: FrameType | None = sys._getframe()
        while frame and frame.f_globals.get("__name__", "").startswith(("factoscope.", "sklearn.")):
            frame, level = frame.f_back, level + 1
        warnings.warn(DataWarning(note), stacklevel=level)


def require_choice(option: str, value: object, choices: Iterable[object]) -> None:
    """Refuse an option's value unless it is one of `choices`."""
    allowed = tuple(choices)
    if not (value is None or isinstance(value, str | int)) or value not in allowed:
        raise DataError(
            say(
                "{option} must be one of {names}, not {value!r}.",
                option=option,
                names=", ".join(map(repr, allowed)),
                value=value,
            )
        )


def require_count(option: str, value: object, least: int = 1, most: int | None = None) -> None:
    """Refuse an option's value unless it is a whole number from `least` to `most`."""
    count = int(value) if isinstance(value, Integral) and not isinstance(value, bool) else None
    if count is None or count < least or (most is not None and count > most):
        span = (
            say("from {least}", least=least)
            if most is None
            else say("from {least} to {most:,}", least=least, most=most)
        )
        raise DataError(
            say(
                "{option} must be a whole number {span}, not {value!r}.",
                option=option,
                span=span,
                value=value,
            )
        )


def require_share(option: str, value: object, allows_one: bool = False) -> None:
    if not (isinstance(value, Real) and (0 < float(value) < 1 or (allows_one and value == 1))):
        raise DataError(
            say("{option} must be a number between 0 and 1, not {value!r}.", option=option, value=value)
        )

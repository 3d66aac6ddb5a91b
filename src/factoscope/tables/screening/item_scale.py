"""The scale that a questionnaire's items share, and the columns and the values that are off it."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np

from factoscope.core.types import Flags, Floats

_FEWEST_ITEMS = 5
_FEWEST_ROWS = 30
_MOST_STEPS = 11
_FOLDS = 10
_BACKGROUND = re.compile(
    r"(?i)(.*[\W_])?(sexe?|gender|genre|geschlecht|sexo|age|âge|alter|edad|usia|umur|educ\w*|income|race"
    r"|ethnic\w*|marital|religion|region|country)([\W_]?(group|cat|band|level|status)\w*)?"
)


def names_background(name: str) -> bool:
    """Whether a column's name is that of a fact about the respondent, such as age or gender."""
    return bool(_BACKGROUND.fullmatch(name))


@dataclass(frozen=True)
class Scale:
    """Whole steps from `low` to `high`. `items` flags the columns that are answered on it."""

    low: int
    high: int
    items: Flags

    @classmethod
    def of(cls, values: Floats) -> Self | None:
        """The scale that most columns use up to its ends, if there is one. Counts have no common end."""
        if len(values) < _FEWEST_ROWS or values.shape[1] > 1000:
            return None
        spans = [_steps(column) for column in values.T]
        ends = Counter(span for span in spans if span is not None)
        if not ends:
            return None
        tops = Counter(high for _, high in ends.elements())
        high = tops.most_common(1)[0][0]
        # A step that is rare, or is no step at all, may be missing from many items.
        low = min(low for low, top in ends if top == high and ends[low, top] >= max(1, tops[high] / 4))
        if tops[high] < max(_FEWEST_ITEMS, values.shape[1] / 2) or ends.total() < 0.6 * values.shape[1]:
            return None
        widths = np.array([-1 if span is None else min(span[1], high) - max(span[0], low) for span in spans])
        inside = ((values >= low) & (values <= high)).sum(axis=0) >= 0.7 * (~np.isnan(values)).sum(axis=0)
        return cls(low, high, (widths >= min(2, high - low - 1)) & (widths >= 0) & inside)

    def other_columns(self, values: Floats, names: list[str]) -> tuple[Flags, Flags]:
        """The columns that are surely no items, and those in doubt. Three on another scale are items too."""
        spans = [_steps(column) for column in values.T]
        background = np.array([names_background(name) for name in names])
        uses = Counter(span[1] for span in compress(spans, ~self.items & ~background) if span)
        second = np.array([span is not None and uses[span[1]] >= 3 for span in spans])
        # An easy or a hard item may leave most steps unused.
        inside = np.array(
            [span is not None and self.low <= span[0] and span[1] <= self.high for span in spans]
        )
        skewed = inside & np.array([span is not None and span[0] > self.low + 1 for span in spans])
        # Education may be a fact or the subject of a question, but items that are numbered have no such name.
        numbered = np.array([bool(re.search(r"\d", name)) for name in names])
        are_numbered = numbered[self.items].mean() >= 0.75
        if self.high - self.low == 1 and not are_numbered:  # indicators, which stand well beside measurements
            return np.zeros(len(names), bool), np.zeros(len(names), bool)
        sure = background & (~self.items | (are_numbered & ~numbered))
        stems = [re.sub(r"\d+", "", name) for name in names]
        item_stems = {stems[j] for j in np.flatnonzero(self.items & numbered)}
        skewed |= inside & numbered & np.array([stem in item_stems for stem in stems])
        return sure, ~sure & (~(self.items | second | skewed) | (background & ~numbered & sure.any()))

    def stray_values(self, answers: Floats) -> list[float]:
        """The items' values that a hole parts from the scale, such as -1 or 9 beside 1 to 5."""
        found = np.unique(answers[~np.isnan(answers)]).tolist()
        low, high = self.low, self.high
        while low - 1 in found:
            low -= 1
        while high + 1 in found:
            high += 1
        # Where the top is rare, a value a little above it is the tail of a count.
        tail = 3 if (answers == high).sum() < max(20, (answers == high - 1).sum() / 4) else 0
        return [value for value in found if value < low or value > high + tail]

    def false_end(self, answers: Floats) -> float | None:
        """An end of the scale that stands for no answer: those who give it are ordinary on other items."""
        low, high = float(np.nanmin(answers)), float(np.nanmax(answers))
        # In a ranking, no item can be where another is.
        if high - low < 3 or len(np.unique(answers.sum(axis=1), equal_nan=False)) == 1:
            return None
        for end, step in ((low, 1), (high, -1)):
            # An end that few items reach belongs to a longer scale, and a very common one is a floor.
            shared = (answers == end).any(axis=0).mean() >= 0.5 and (answers == end).mean() <= 0.2
            if shared and _is_no_answer(answers * step, end * step):
                return end
        return None


def _steps(column: Floats) -> tuple[int, int] | None:
    """The ends of the run of whole numbers that holds most of a column's values."""
    levels, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    if not 2 <= len(levels) <= _MOST_STEPS + 5 or (levels % 1).any():
        return None
    runs = np.cumsum(np.diff(levels, prepend=levels[0]) > 1)
    sizes = np.bincount(runs, counts)
    steps = levels[runs == sizes.argmax()]
    return (
        (int(steps[0]), int(steps[-1]))
        if sizes.max() >= 0.6 * counts.sum() and len(steps) <= _MOST_STEPS
        else None
    )


def _is_no_answer(answers: Floats, lowest: float) -> bool:
    """Whether those who give the lowest value are higher on the other items than those who give the next."""
    others = np.where(answers == lowest, np.nan, answers)
    given = ~np.isnan(others)
    counts = np.maximum(given.sum(axis=0), 1)
    scores = np.where(given, others - np.nansum(others, axis=0) / counts, 0)
    scores /= np.sqrt((scores**2).sum(axis=0) / counts).clip(1e-9)
    # For each answer, where the same person stands on the items that go with that one. Other people's
    # answers tell which those are, or chance correlations would flatter the answers that they came from.
    standing, reach, present = np.zeros(scores.shape), np.zeros(scores.shape), given.astype(float)
    products, pairs = scores.T @ scores, present.T @ present
    for fold in (slice(start, None, _FOLDS) for start in range(_FOLDS)):
        own, seen = scores[fold], present[fold]
        correlations = (products - own.T @ own) / np.maximum(pairs - seen.T @ seen, 1)
        weights = correlations * np.abs(correlations) * (1 - np.eye(len(counts)))
        reach[fold] = seen @ np.abs(weights)
        standing[fold] = own @ weights / np.where(reach[fold] > 0, reach[fold], 1)
    at_end, beside = ((answers == value) & (reach > 0) for value in (lowest, lowest + 1))
    if min(at_end.any(axis=1).sum(), beside.any(axis=1).sum()) < 10:
        return False
    means = [standing[cells].mean() for cells in (at_end, beside)]
    # One person's answers are not independent, so the error is summed by person.
    influence = (standing - means[0]) * at_end / at_end.sum() - (standing - means[1]) * beside / beside.sum()
    error = np.linalg.norm(influence.sum(axis=1))
    return bool(means[0] - means[1] > 4 * error and means[0] > means[1] / 2 and means[1] < 0)

"""A look at a questionnaire's items and respondents before any model. It drops no one."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from factoscope.aliases import ColumnList, TableLike
from factoscope.core.threads import single_threaded_blas, slices
from factoscope.core.types import Flags, Floats, Integers
from factoscope.errors import DataError
from factoscope.factors.answer_limits import Limits, checked_limits, off_scale, usual_limits
from factoscope.factors.answer_sheet import AnswerSheet, named_items
from factoscope.factors.keys import key_matrix
from factoscope.factors.pairwise import ratio
from factoscope.factors.scale_accounts import screening_account
from factoscope.factors.scores import fill_gaps
from factoscope.messages import say
from factoscope.model.account import Account
from factoscope.model.interface import Result
from factoscope.tables.correlation import Correlation
from factoscope.tables.opening import open_source

# Tabachnick and Fidell's level for a multivariate outlier.
FAR_LEVEL = 0.001
# On fewer items, one answer throughout is no sign of haste.
FEWEST_STRAIGHT = 8
_LEAST_EIGENVALUE = 0.02
_CELLS_AT_ONCE = 1 << 21


@dataclass(frozen=True, eq=False, repr=False)
class Screening(Result):
    """What `screen` gives. A value off the scale counts as a gap in every other figure.

    Attributes
    ----------
    items : for each item, the counts answered, missing and off_scale; mean, sd, skew and (excess) kurtosis;
        and the percentages of answers at the floor and at the ceiling.
    respondents : for each row, the counts missing and off_scale, the longest_run of one answer, the squared
        Mahalanobis distance from the others with its pvalue, and three flags: incomplete (under half
        answered), straight (one answer throughout) and distant (pvalue under 0.001).
    answers : how often each item got each value, if the values are few.
    off_scale : how often each value off the scale occurs.
    """

    items: pd.DataFrame
    respondents: pd.DataFrame
    answers: pd.DataFrame
    off_scale: pd.Series
    limits: Limits

    @property
    def flagged(self) -> pd.Series:
        """Whether each row is incomplete, straight or distant."""
        return self.respondents[["incomplete", "straight", "distant"]].any(axis=1).rename("flagged")

    def account(self, data: TableLike | None = None) -> Account:
        return screening_account(self)


def screen(data: TableLike, items: ColumnList = None, limits: Limits | None = None) -> Screening:
    """Describe each item and each respondent. `items` are all the columns unless it names some.

    `limits` are the lowest and the highest answer offered; None reads them from the answers.

    >>> survey = pd.read_csv("examples/survey.csv", index_col=0)
    >>> screening = screen(survey, survey.columns[3:])
    >>> screening.limits, screening.off_scale.index.tolist(), int(screening.respondents["straight"].sum())
    ((1.0, 5.0), [-99.0], 4)
    """
    if isinstance(data, Correlation):
        raise DataError(say("Screening needs the rows, which a matrix lacks. Give the table itself."))
    source = open_source(data)
    names = source.head.names
    if items is not None:
        chosen = items if isinstance(items, Iterable) else [items]
        # Runs are counted in the order of the table, which is that of the questionnaire.
        names = names[names.isin(key_matrix({"items": chosen}, names, "items").index)]
    return screen_sheet(AnswerSheet.read(source, named_items(source, names)), limits)


def screen_sheet(sheet: AnswerSheet, limits: Limits | None) -> Screening:
    ends = usual_limits(sheet.values) if limits is None else checked_limits(limits)
    beyond, blank = off_scale(sheet.values, ends), np.isnan(sheet.values)
    values = np.where(beyond, np.nan, sheet.values)
    frame, given = pd.DataFrame(values, columns=sheet.names, copy=False), ~(beyond | blank)
    items = {"answered": given.sum(axis=0), "missing": blank.sum(axis=0), "off_scale": beyond.sum(axis=0)}
    items |= {"mean": frame.mean(), "sd": frame.std(), "skew": frame.skew(), "kurtosis": frame.kurt()}
    items |= {
        name: 100 * (frame == end).sum() / frame.count()
        for name, end in zip(("floor", "ceiling"), ends, strict=True)
    }
    answered, run = given.sum(axis=1), _longest_runs(values)
    with single_threaded_blas():
        distances, degrees = _distances(frame)
    pvalues = chdtrc(degrees, distances)
    respondents = {
        "missing": blank.sum(axis=1),
        "off_scale": beyond.sum(axis=1),
        "longest_run": run,
        "distance": distances,
        "pvalue": pvalues,
        "incomplete": 2 * answered < values.shape[1],
        "straight": (run == answered) & (answered >= FEWEST_STRAIGHT) & (2 * answered >= values.shape[1]),
        "distant": pvalues < FAR_LEVEL,
    }
    strays = pd.Series(sheet.values[beyond]).value_counts()
    return Screening(
        pd.DataFrame(items, sheet.names), pd.DataFrame(respondents, sheet.labels), _tally(frame), strays, ends
    )


def _longest_runs(values: Floats) -> Integers:
    """A gap neither lengthens a run nor ends it."""
    last, (run, longest) = np.full(len(values), np.nan), np.zeros((2, len(values)), int)
    for column in values.T:
        given = ~np.isnan(column)
        run = np.where(given, run * (column == last) + 1, run)
        last, longest = np.where(given, column, last), np.maximum(longest, run)
    return longest


def _distances(frame: pd.DataFrame) -> tuple[Floats, Integers]:
    """Each row's squared distance on the items that it answered, and their number."""
    varying = frame.loc[:, frame.max() > frame.min()]
    standard = ((varying - varying.mean()) / varying.std()).to_numpy(copy=True)
    gaps: Flags = np.isnan(standard)
    degrees, distances = (~gaps).sum(axis=1), np.full(len(frame), np.nan)
    if not standard.shape[1] or np.count_nonzero(degrees) <= standard.shape[1] + 1:
        return distances, degrees
    standard[gaps], present = 0, 1.0 * ~gaps
    # Correlations from different rows, or an item given twice, can leave a direction without variance.
    values, vectors = np.linalg.eigh(ratio(standard.T @ standard, present.T @ present - 1))
    precision = vectors / np.maximum(values, _LEAST_EIGENVALUE if gaps.any() else 1e-9) @ vectors.T
    for rows in slices(len(standard), max(_CELLS_AT_ONCE // len(values), 1)):
        fill_gaps(standard[rows], gaps[rows], precision)
        distances[rows] = np.einsum("ri,ri->r", standard[rows] @ precision, standard[rows])
    return distances, degrees


def _tally(frame: pd.DataFrame) -> pd.DataFrame:
    levels = np.sort(pd.unique(frame.to_numpy().ravel("K")))
    levels = levels[~np.isnan(levels)]
    return pd.DataFrame(
        {f"{level:g}": (frame == level).sum() for level in levels[: 11 * (len(levels) <= 11)]}, frame.columns
    )

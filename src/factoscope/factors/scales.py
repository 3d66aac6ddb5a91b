"""Scales that the user defines: each row's scores, and how reliable they are."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd
from scipy.special import ndtri

from factoscope.aliases import Label, TableLike, Weights
from factoscope.core.row_count import RowCount, WeightKindOption
from factoscope.core.threads import single_threaded_blas
from factoscope.core.types import Flags, Floats
from factoscope.errors import DataError, warn
from factoscope.factors import ordinal
from factoscope.factors.answer_limits import Limits, checked_limits, refuse_off_scale, usual_limits
from factoscope.factors.answer_sheet import AnswerSheet, named_items
from factoscope.factors.answers import fold_pairs
from factoscope.factors.items import Items
from factoscope.factors.keys import Keys, key_matrix
from factoscope.factors.pairwise import PairSums
from factoscope.factors.reliability import cronbach_alpha, feldt_interval, item_statistics, mcdonald_omega
from factoscope.factors.scale_accounts import against_key, scales_account
from factoscope.messages import listed, say
from factoscope.model.account import Account
from factoscope.model.interface import Result
from factoscope.tables.correlation import Correlation
from factoscope.tables.opening import open_source

_MOST_ORDINAL_LEVELS = 11


@dataclass(frozen=True, eq=False, repr=False)
class Scales(Result):
    """What `score_scales` gives.

    Attributes
    ----------
    scores : each row's mean answer on each scale, or NaN where it answered too few items.
    reliability : for each scale, n_items, n_scored, the mean and sd of the scores, alpha with its 95%
        interval alpha_lower to alpha_upper, omega, ordinal_alpha, and the items' mean_correlation.
    items : for each item of each scale, its scale, whether it is reversed, and once it is, its mean, sd,
        item_rest correlation, alpha_if_dropped, and whether it runs against_key.
    correlations : those of the scores.
    limits : the lowest and the highest answer of each scale.
    """

    scores: pd.DataFrame
    reliability: pd.DataFrame
    items: pd.DataFrame
    correlations: pd.DataFrame
    limits: dict[str, Limits]
    min_answered: float
    rows: RowCount
    notes: tuple[str, ...]

    @property
    def corrected_correlations(self) -> pd.DataFrame:
        """What the scales would correlate at without errors of measurement, by their α (Spearman)."""
        roots = np.sqrt(self.reliability["alpha"].where(self.reliability["alpha"] > 0))
        return (self.correlations / np.outer(roots, roots)).mask(np.eye(len(roots), dtype=bool), 1.0)

    def account(self, data: TableLike | None = None) -> Account:
        return scales_account(self)


def score_scales(
    data: TableLike,
    keys: Keys,
    limits: Limits | Mapping[str, Limits] | None = None,
    min_answered: float = 0.5,
    *,
    sample_weight: Weights = None,
    weight_kind: WeightKindOption = "auto",
) -> Scales:
    """Score each scale of `keys` as the mean of its items, and measure its reliability.

    A minus sign marks a reversed item, whose answer x counts as lowest + highest − x. `limits` gives those
    two, for all the scales or for each by name; None reads them from the answers. An answer beyond them is
    refused. A row is scored if it answered the share `min_answered` of a scale's items.

    >>> answers = pd.DataFrame({"q1": [1, 2, 4, 5], "q2": [5, 3, 2, 2], "q3": [2, None, 4, 5]})
    >>> score_scales(answers, {"calm": ["q1", "-q2", "q3"]}, limits=(1, 5)).scores["calm"].round(2).tolist()
    [1.33, 2.5, 4.0, 4.67]
    """
    if isinstance(data, Correlation):
        raise DataError(
            say("Scales are scored from rows. For a matrix, omega and CFA give the reliabilities.")
        )
    if not (isinstance(min_answered, Real) and 0 <= min_answered <= 1):
        raise DataError(
            say(
                "min_answered is a share of the items, from 0 to 1, not {min_answered!r}.",
                min_answered=min_answered,
            )
        )
    source = open_source(data, sample_weight, weight_kind)
    signs = key_matrix(keys, source.head.names, "keys")
    sheet = AnswerSheet.read(source, named_items(source, signs.index))
    ends, notes = _scale_limits(sheet, signs, limits)
    scores, reliability, items = {}, [], []
    with single_threaded_blas():
        for scale, key in signs.items():
            own = sheet.select(key.to_numpy() != 0)
            turned = key[key != 0].to_numpy() < 0
            own.values[:, turned] = sum(ends[scale]) - own.values[:, turned]
            scores[scale] = _means(own.values, min_answered)
            row, table, remarks = _describe(scale, own, turned)
            reliability.append(row)
            items.append(table)
            notes += remarks
    scored = AnswerSheet(
        signs.columns, sheet.labels, np.column_stack([*scores.values()]), sheet.weights, sheet.repeats
    )
    sums, counts = _pair_sums(scored), np.isfinite(scored.values).sum(axis=0)
    spread = {"n_scored": counts, "mean": np.diag(sums.mean), "sd": np.sqrt(np.diag(sums.covariance))}
    table = pd.DataFrame(spread, signs.columns).join(pd.DataFrame(reliability, signs.columns))
    table.insert(0, "n_items", (signs != 0).sum())
    if (short := counts < len(sheet.values)).any():
        note = say(
            "Rows without a score, having answered too few of its items: {counts}.",
            counts=listed(
                f"{name} {len(sheet.values) - count}"
                for name, count in zip(signs.columns[short], counts[short], strict=True)
            ),
        )
        notes.append(note)
    warn(notes)
    between = pd.DataFrame(sums.correlation, signs.columns, signs.columns)
    return Scales(
        scored.frame, table, pd.concat(items), between, ends, float(min_answered), sheet.rows, tuple(notes)
    )


def _scale_limits(
    sheet: AnswerSheet, signs: pd.DataFrame, limits: Limits | Mapping[str, Limits] | None
) -> tuple[dict[str, Limits], list[str]]:
    given = limits if isinstance(limits, Mapping) else dict.fromkeys(signs, limits)
    if unknown := [name for name in given if name not in signs]:
        raise DataError(
            say("limits names scales that keys lacks: {names}. Correct their names.", names=listed(unknown))
        )
    ends: dict[str, Limits] = {}
    guessed: dict[Limits, list[str]] = {}
    for scale, key in signs.items():
        own, stated = sheet.select(key.to_numpy() != 0), given.get(scale)
        ends[scale] = usual_limits(own.values) if stated is None else checked_limits(stated)
        refuse_off_scale(own, ends[scale])
        if stated is None and (key < 0).any():
            guessed.setdefault(ends[scale], []).append(scale)
    return ends, [
        say(
            "The answers of {names} were taken to run from {lowest:g} to {highest:g}, to reverse items. Give "
            "the limits if others were offered.",
            names=listed(names),
            lowest=lowest,
            highest=highest,
        )
        for (lowest, highest), names in guessed.items()
    ]


def _means(values: Floats, min_answered: float) -> Floats:
    answered = np.isfinite(values).sum(axis=1)
    enough = (answered > 0) & (answered >= min_answered * values.shape[1] - 1e-9)
    return np.nansum(values, axis=1) / np.where(enough, answered, np.nan)


def _pair_sums(sheet: AnswerSheet) -> PairSums:
    source = sheet.as_source()
    return fold_pairs(source, named_items(source, sheet.names))


def _describe(
    scale: Label, keyed: AnswerSheet, turned: Flags
) -> tuple[dict[str, float], pd.DataFrame, list[str]]:
    """A scale's reliability, its items, and notes. A covariance takes the rows that answered both items."""
    sums, notes = _pair_sums(keyed), list[str]()
    covariance, varying = sums.covariance, np.isfinite(np.diag(sums.correlation))
    if not varying.all():
        note = say(
            "In {scale}, these items do not vary, so its reliability is that of the others: {names}.",
            scale=scale,
            names=listed(keyed.names[~varying]),
        )
        notes.append(note)
    table = pd.DataFrame(
        {"scale": scale, "reversed": turned, "mean": np.diag(sums.mean), "sd": np.sqrt(np.diag(covariance))},
        keyed.names,
    ).assign(item_rest=np.nan, alpha_if_dropped=np.nan, against_key=False)
    row = dict.fromkeys(
        ("alpha", "alpha_lower", "alpha_upper", "omega", "ordinal_alpha", "mean_correlation"), np.nan
    )
    keyed, sums = keyed.select(varying), sums.select(varying)
    covariance, correlation, width = sums.covariance, sums.correlation, int(varying.sum())
    if width < 2:
        return row, table, notes
    if np.isnan(correlation).any():
        names = listed(keyed.names[np.argwhere(np.isnan(correlation))[0]])
        note = say(
            "{scale} has no reliability: too few rows answered both of {names}.", scale=scale, names=names
        )
        return row, table, [*notes, note]
    alpha, pairs = cronbach_alpha(covariance), np.triu_indices(width, 1)
    size = float(1 / np.mean(1 / sums.counts[pairs]))
    lower, upper = feldt_interval(alpha, width, size)
    figures = (
        alpha,
        lower,
        upper,
        mcdonald_omega(correlation),
        _ordinal_alpha(keyed),
        correlation[pairs].mean(),
    )
    against = _against_key(correlation, size)
    table.loc[varying, ["item_rest", "alpha_if_dropped"]] = np.column_stack(item_statistics(covariance))
    table.loc[varying, "against_key"] = against
    if against.any():
        notes.append(against_key(scale, keyed.names[against].tolist()).text)
    return dict(zip(row, map(float, figures), strict=True)), table, notes


def _against_key(correlation: Floats, size: float) -> Flags:
    """The smaller side of the items' first axis, where it opposes the larger beyond chance.

    Item–rest correlations would blame sound items when several keys are wrong.
    """
    sides = np.where(np.linalg.eigh(correlation)[1][:, -1] < 0, -1, 1)
    larger = sides == (np.sign(sides.sum()) or sides[0])
    shared = correlation[:, larger].sum(axis=1)
    return np.asarray(~larger & (shared < ndtri(0.025) * np.sqrt(abs(shared[larger].sum()) / size)))


def _ordinal_alpha(keyed: AnswerSheet) -> float:
    """α of the polychoric correlations (Zumbo, Gadermann and Zeisser, 2007), if the items are ratings."""
    head = keyed.as_source().head
    table = Items.of(head).table(head)
    columns = list(filter(None, ordinal.code_columns(table, _MOST_ORDINAL_LEVELS)))
    if len(columns) < len(keyed.names):
        return np.nan
    return cronbach_alpha(ordinal.polychoric_matrix(columns, table, None, False))

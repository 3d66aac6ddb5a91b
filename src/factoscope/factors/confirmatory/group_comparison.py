"""Measurement invariance, from a table and its grouping to labelled results."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import ndtr

from factoscope.core.threads import single_threaded_blas
from factoscope.core.types import Integers
from factoscope.errors import DataError
from factoscope.factors.answer_sheet import AnswerSheet, named_items
from factoscope.factors.confirmatory.diagnosis import diagnose
from factoscope.factors.confirmatory.estimation import Estimate, Groups
from factoscope.factors.confirmatory.identification import require_identified
from factoscope.factors.confirmatory.invariance_steps import Breach, Ladder
from factoscope.factors.confirmatory.least_squares import OrdinalSample
from factoscope.factors.confirmatory.parameters import Parameters
from factoscope.factors.confirmatory.path_model import Role
from factoscope.factors.confirmatory.samples import (
    Estimation,
    Method,
    Surveyed,
    normal_sample,
    ordinal_sample,
    require_robust_size,
    require_size,
    with_shared_levels,
)
from factoscope.factors.confirmatory.specification import Specification
from factoscope.factors.confirmatory.standardization import facing_keys
from factoscope.factors.items import Items
from factoscope.messages import listed, say
from factoscope.tables.sources import Input

MOST_GROUPS = 40
_MOST_PARAMETERS = 6000
# Cheung and Rensvold's (2002) fall in CFI that is too large to ignore.
CFI_DROP = 0.01
_INDICES = ["chi2", "df", "pvalue", "cfi", "tli", "rmsea", "rmsea_lower", "rmsea_upper", "srmr"]
_CHANGES = ["delta_chi2", "delta_df", "delta_pvalue", "delta_cfi", "delta_rmsea"]


@dataclass(frozen=True)
class Comparison:
    method: Method
    has_gaps: bool
    sizes: pd.Series
    steps: pd.DataFrame
    breaches: pd.DataFrame
    means: pd.DataFrame
    notes: tuple[str, ...]


@single_threaded_blas()
def compare_groups(
    specification: Specification,
    source: Input,
    codes: Integers,
    labels: pd.Index,
    estimation: Estimation,
) -> Comparison:
    """`codes` gives each row's place in `labels`, or −1. The first group is the reference."""
    width, is_ordinal = len(specification.items), estimation.is_ordinal
    require_size(width, is_ordinal, max(len(labels), 1))
    items = named_items(source, specification.items)
    table, sheet = Surveyed.of(source, items, estimation.missing), AnswerSheet.read(source, items)
    usable, notes = table.usable(sheet), list(table.notes)
    if unplaced := int((usable & (codes < 0)).sum()):
        notes.append(say("Rows left out, belonging to no group: {count:,}.", count=unplaced))
    members: list[Integers] = [np.flatnonzero(usable & (codes == code)) for code in range(len(labels))]
    sizes = np.array([sheet.take(rows).rows.size if len(rows) else 0 for rows in members])
    if (small := (sizes > 0) & (sizes <= 2 * width)).any():
        note = say(
            "Groups left out, having no more than twice as many rows as there are items: {names}.",
            names=listed(labels[small]),
        )
        notes.append(note)
    kept = np.flatnonzero((sizes > 0) & ~small)
    most = min(MOST_GROUPS, _MOST_PARAMETERS // (width * (7 if is_ordinal else 3)))
    if not 2 <= len(kept) <= most:
        raise DataError(
            say(
                "Invariance of {width} items compares 2 to {most} groups of over {value} rows each, not "
                "{count}. Give a column of a few large groups, or merge some.",
                width=width,
                most=most,
                value=2 * width,
                count=len(kept),
            )
        )
    members, labels = [members[at] for at in kept], labels[kept]
    if is_ordinal:
        sheet, merged = with_shared_levels(
            replace(sheet, values=np.where(usable[:, None], sheet.values, np.nan)), members
        )
        notes += merged
    method = estimation.method(table.rows)
    if method == "MLR" and table.answers.sums.has_gaps:
        require_robust_size(width, len(labels))
    groups = _groups([sheet.take(rows) for rows in members], labels, table, method)
    first = groups.samples[0]
    pooled = sum(each.correlation * (each.size / groups.size) for each in groups.samples)
    single = Parameters.of(
        specification, np.asarray(pooled), first.thresholds if isinstance(first, OrdinalSample) else None
    )
    require_identified(single)
    steps, breaches, means, remarks = _climb(Ladder(single, groups, estimation.max_iter), labels)
    counts = pd.Series([each.size for each in groups.samples], labels, name="rows")
    return Comparison(method, groups.has_gaps, counts, steps, breaches, means, (*notes, *remarks))


def _groups(sheets: list[AnswerSheet], labels: pd.Index, table: Surveyed, method: Method) -> Groups:
    normal, ordinal = [], []
    for label, sheet in zip(labels, sheets, strict=True):
        try:
            source = sheet.as_source()
            Surveyed.of(source, Items.of(source.head), "available")
            if method == "WLSMV":
                ordinal.append(ordinal_sample(sheet))
            else:
                normal.append(normal_sample(sheet, table.center, table.deviation))
        except DataError as refusal:
            raise DataError(say("In the group {label!r}: {refusal}", label=label, refusal=refusal)) from None
    return Groups(normal or ordinal, method)


def _climb(ladder: Ladder, labels: pd.Index) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, list[str]]:
    estimates = ladder.climb()
    rows = {step: estimate.statistics() for step, estimate in estimates.items()}
    notes: list[str] = [
        say("In the {step} model: {fault}", step=step_name(step), fault=fault)
        for step, estimate in estimates.items()
        for fault in diagnose(estimate)
    ]
    for since, step in pairwise(step for step, estimate in estimates.items() if estimate.is_sound):
        test, row = ladder.difference(estimates, since, step), rows[step]
        # A configural model without degrees of freedom fits perfectly.
        cfi, rmsea = (rows[since]["cfi"], rows[since]["rmsea"]) if estimates[since].df else (1.0, 0.0)
        changes = test.chi2, test.df, test.pvalue, row["cfi"] - cfi, row["rmsea"] - rmsea
        row |= zip(_CHANGES, changes, strict=True)
    breaches, means = [], _means(None, labels)
    for step, found, partial in ladder.searches(estimates):
        breaches += [_breach_row(each, partial, labels) for each in found if each.step == step]
        if step == "scalar" and partial.is_sound and all(each.released for each in found):
            means = _means(partial, labels)
    table = pd.DataFrame.from_dict(rows, orient="index").reindex(
        index=ladder.steps, columns=_INDICES + _CHANGES
    )
    fails = (table["delta_pvalue"] < 0.05) & (table["delta_cfi"] < -CFI_DROP)
    table["holds"] = (~fails).astype("boolean").mask(table["delta_pvalue"].isna())
    table["items"] = [[row[1] for row in breaches if row[0] == step] for step in ladder.steps]
    columns = ["step", "item", "chi2", "df", "pvalue", "difference", "highest", "lowest"]
    return table, pd.DataFrame(breaches, columns=columns), means, notes


def step_name(step: str) -> str:
    names = {
        "configural": say("configural"),
        "metric": say("metric"),
        "scalar": say("scalar"),
        "strict": say("strict"),
    }
    return names[step]


def _breach_row(breach: Breach, partial: Estimate, labels: pd.Index) -> tuple[object, ...]:
    """The difference is between the two furthest groups, standardised as the first group is."""
    parameters, entries = partial.parameters, partial.parameters.entries
    start = (
        breach.step,
        parameters.variables[breach.variable],
        breach.test.chi2,
        breach.test.df,
        breach.pvalue,
    )
    if not (breach.released and partial.is_sound):
        return *start, np.nan, None, None
    deviations = np.sqrt(np.abs(np.diag(parameters.implied[0].covariance)))
    own = entries.row == breach.variable
    values = parameters.values / deviations[breach.variable]
    if breach.step == "metric":
        values = (
            values[:, own & entries.are(Role.LOADING)]
            * deviations[entries.column[own & entries.are(Role.LOADING)]]
        )
        values = values * np.sign(values.sum(axis=0))
    elif breach.step == "scalar":
        cuts = values[:, own & entries.are(Role.THRESHOLD)]
        values = values[:, own & entries.are(Role.INTERCEPT)] - cuts.sum(axis=1, keepdims=True) / max(
            cuts.shape[1], 1
        )
    else:
        values = values[:, own & entries.are(Role.RESIDUAL_VARIANCE)] / deviations[breach.variable]
    widest = values[:, np.ptp(values, axis=0).argmax()]
    return *start, float(np.ptp(widest)), labels[widest.argmax()], labels[widest.argmin()]


def _means(estimate: Estimate | None, labels: pd.Index) -> pd.DataFrame:
    """Each later group's factor means, in standard deviations of the first group, whose means are zero."""
    rows = []
    if estimate is not None:
        parameters, entries = estimate.parameters, estimate.parameters.entries
        signs, variances = facing_keys(parameters), np.diag(parameters.implied[0].covariance)
        for at in np.flatnonzero(entries.are(Role.FACTOR_MEAN) & (variances[entries.row] > 0)):
            for group in range(1, len(labels)):
                own = parameters.index[group, at]
                value = signs[at] * parameters.values[group, at] / np.sqrt(variances[entries.row[at]])
                error = np.sqrt(estimate.covariance[own, own]) / np.sqrt(variances[entries.row[at]])
                rows.append(
                    (
                        parameters.variables[entries.row[at]],
                        labels[group],
                        value,
                        error,
                        2 * ndtr(-abs(value / error)),
                    )
                )
    return pd.DataFrame(rows, columns=["factor", "group", "difference", "std_error", "pvalue"])

"""The policy on missing values, applied to a table that is being fitted."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from factoscope.core.iterative_pca import MOST_STEPS
from factoscope.core.moments import NOTHING
from factoscope.core.normal_law import Holes
from factoscope.core.table import Table
from factoscope.core.types import Flags, Floats
from factoscope.errors import DataError
from factoscope.messages import listed, say
from factoscope.preprocessing.constant_columns import Trimmed, drop_constants
from factoscope.preprocessing.encoded import Encoded
from factoscope.preprocessing.expected_moments import Gappy
from factoscope.preprocessing.gap_survey import Survey, complete_rows, survey
from factoscope.preprocessing.imputation import Completion, fit_completion
from factoscope.preprocessing.policy import Policy
from factoscope.preprocessing.tally import Tally
from factoscope.tables.layout import MISSING, Layout, Part
from factoscope.tables.sources import Source


@dataclass(frozen=True)
class Treated:
    trimmed: Trimmed
    completion: Completion | None
    tables: Source[Table]  # in the trimmed layout
    labels: pd.Index | None
    gappy: Gappy | None = None  # where the tables' numbers still have gaps


def has_gaps(tally: Tally, policy: Policy) -> bool:
    """Whether the rows hold gaps that the policy must act on."""
    if not np.isfinite(tally.moments.mean).all():
        return True
    acts = policy.missing != "impute" or policy.missing_categories == "impute"
    return acts and any(MISSING in levels for levels in tally.levels[: len(tally.layout.categorical)])


def active_flags(layout: Layout) -> Flags:
    """The active columns, among those of a `Survey`."""
    counts = [
        len(part)
        for part in (layout.numeric, layout.extra_numeric, layout.categorical, layout.extra_categorical)
    ]
    return np.repeat([True, False, True, False], counts)


def refuse_gaps(layout: Layout, found: Survey, advice: str) -> None:
    gappy = active_flags(layout) & (found.counts > 0)
    if gappy.any():
        first = int(gappy.argmax())
        name = layout.names(np.append(layout.numbers, layout.variables))[first]
        raise DataError(
            say(
                "Column {name!r} has a missing value (NaN) in row {first_row}, and the active columns have "
                "{count:,} in all. {advice}",
                name=name,
                first_row=found.first_rows[first],
                count=found.counts[gappy].sum(),
                advice=advice,
            )
        )


def drop_incomplete(columns: Flags, part: Part) -> Part:
    return part.keep(complete_rows(columns, part))


def treat_gaps(encoded: Encoded) -> Treated:
    """Refuse or drop gaps, or impute those of categories. Those of numbers are left to EM, or imputed too."""
    layout, parts, policy, always = (
        encoded.layout,
        encoded.parts,
        encoded.policy,
        encoded.policy.imputes_numbers,
    )
    found = parts.fold(partial(survey, layout), Survey.merged)
    active, notes = active_flags(layout), list[str]()
    if policy.missing == "error":
        refuse_gaps(layout, found, say("Fill them in, or use missing='impute' or missing='drop'."))
    if policy.missing == "drop":
        before = parts.fold(_count_rows, int.__add__)
        parts = parts.map(partial(drop_incomplete, active & (found.seen > 0)))
        left = parts.fold(_count_rows, int.__add__)
        if left < 2:
            raise DataError(
                say(
                    "Only {left} of {before:,} rows are complete. Use missing='impute'.",
                    left=left,
                    before=before,
                )
            )
        if left < before:
            notes.append(
                say(
                    "Rows with missing values were dropped: {count:,} of {total:,}.",
                    count=before - left,
                    total=before,
                )
            )
        found = parts.fold(partial(survey, layout), Survey.merged)
    means = found.means
    tally = parts.fold(partial(_tally_with_means, layout, means), Tally.merged)
    trimmed = drop_constants(tally, policy, encoded.float32, empty=found.seen == 0)
    final, tables = trimmed.layout, parts.map(trimmed.narrow)
    kept = np.append(trimmed.numbers, len(means) + trimmed.variables)
    counts = found.counts[kept]
    imputed = active[kept] & (counts > 0)
    imputed[len(trimmed.numbers) :] &= policy.missing_categories == "impute"
    completion, split = None, len(trimmed.numbers)
    if always or imputed[split:].any():
        completion = _fit_completion(tables, trimmed, found, kept[imputed], policy)
        imputed[:split] &= always
        notes += _imputation_notes(final, counts, imputed, completion)
        tables = tables.map(completion.complete if always else partial(_with_levels, final, completion))
    gappy = None
    if counts[:split].any() and not always:
        observed = (found.seen / (found.seen + found.lost))[trimmed.numbers]
        gappy = Gappy(
            final,
            tables,
            trimmed.moments,
            counts[:split],
            observed,
        )
    labels = None if parts.whole is None else parts.whole.labels
    return Treated(replace(trimmed, notes=[*trimmed.notes, *notes]), completion, tables, labels, gappy)


def _count_rows(part: Part) -> int:
    return part.table.n_rows


def _tally_with_means(layout: Layout, means: Floats, part: Part) -> Tally:
    return Tally.of(layout, NOTHING, replace(part, table=Holes.of(means, part.table).table))


def _fit_completion(
    tables: Source[Table], trimmed: Trimmed, found: Survey, imputed: np.ndarray, policy: Policy
) -> Completion:
    layout = trimmed.layout
    split = len(layout.categorical)
    soft = np.isin(len(found.total) + trimmed.variables[:split], imputed)
    # A missing category is missing in as many dimensions as its variable spans.
    spans = np.ones(len(found.counts))
    spans[len(found.total) + trimmed.variables[:split]] = np.array(layout.sizes[:split]) - 1
    size_per_weight = trimmed.moments.size / trimmed.moments.weight
    gaps = int(found.counts[imputed].sum()), float(found.lost[imputed] @ spans[imputed] * size_per_weight)
    means = trimmed.moments.mean[layout.active]
    owners = layout.owners[layout.spans[2]]
    means[len(layout.numeric) :] /= np.bincount(owners, means[len(layout.numeric) :])[owners]
    completion = fit_completion(
        tables.map(layout.active_part), layout, means, soft, gaps, policy.imputation_rank
    )
    completion = replace(completion, fills_categories=policy.missing_categories == "impute")
    numeric = trimmed.numbers[: len(layout.numeric)]
    return (
        replace(completion, low=found.low[numeric], high=found.high[numeric]) if policy.clip else completion
    )


def _imputation_notes(
    layout: Layout, counts: np.ndarray, imputed: Flags, completion: Completion
) -> list[str]:
    if not imputed.any():
        return []
    names = layout.names(np.append(layout.numbers, layout.variables)[imputed])
    how = say("regularised iterative PCA of rank {rank}", rank=completion.rank)
    notes: list[str] = [
        say(
            "Missing values were imputed by {how}: {count:,} in all, in {names}.",
            how=how if completion.rank else say("their means, as no link between the columns beats chance"),
            count=int(counts[imputed].sum()),
            names=listed(f"{name} ({count})" for name, count in zip(names, counts[imputed], strict=True)),
        )
    ]
    if not completion.converged:
        notes.append(say("The imputation had not converged after {steps} steps.", steps=MOST_STEPS))
    return notes


def _with_levels(layout: Layout, completion: Completion, table: Table) -> Table:
    """The active variables' gaps at their likeliest levels."""
    active = completion.complete(layout.active_part(table)).indicators
    codes = active.codes + table.indicators.codes[len(layout.categorical) :]
    return replace(table, indicators=replace(table.indicators, codes=codes))

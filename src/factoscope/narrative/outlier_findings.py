"""Which rows lie far out, on which axis, and by which columns."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from factoscope.aliases import Label
from factoscope.core.numbers import ALL, dense
from factoscope.messages import say
from factoscope.model.account import Finding
from factoscope.model.ordination import LinearMap
from factoscope.model.wording import in_turn, joined, named, quoted
from factoscope.narrative.evidence import Evidence

_ROWS_TOLD, _COLUMNS_TOLD = 3, 2
_MAIN = 0.4  # of the largest column's part in a row's distance, to be named beside it


def outlier_findings(evidence: Evidence) -> Iterator[Finding]:
    if (found := evidence.outliers) is None:
        return
    ranks = found.ranking()
    text: str
    if not len(ranks):
        if found.score_cutoff**2 >= evidence.model.n_rows_ - 1:
            text = say("There are too few rows to tell whether any lies farther out than chance would give.")
        else:
            text = say("No row lies farther out than chance would give.")
        yield Finding(text, "no_outliers")
        return
    if len(ranks) > _ROWS_TOLD:
        count = say("{count:,}", count=len(ranks))
        text = say(
            "{count} rows lie farther out than a normal cloud of this size would reach. The farthest follow.",
            count=say("At least {count}", count=count) if evidence.seen.is_sample else count,
        )
        if "categories" in evidence.model.clouds():
            text = in_turn(text, say("A rare category is enough to put a row far out."))
        yield Finding(text, "outliers")
    for position in ranks[:_ROWS_TOLD].tolist():
        yield _far_row(evidence, position, found.table.iloc[position])


def _far_row(evidence: Evidence, position: int, line: pd.Series) -> Finding:
    names, row = evidence.axes.names(), line.name
    axis = None
    text: str
    if line["builds_axis"]:
        axis = names.get_loc(line["axis"])
        text = say(
            "Row {name} builds {share:.0%} of {axis} by itself: check it, or make it supplementary.",
            name=quoted(row),
            share=line["contribution"] / 100,
            axis=evidence.axes.label(axis),
        )
    elif line["far_on_axes"]:
        axis = names.get_loc(line["far_axis"])
        text = say(
            "Row {name} lies far out, most of all on {axis} ({deviation:+.1f} standard deviations).",
            name=quoted(row),
            axis=evidence.axes.label(axis),
            deviation=line["deviation"],
        )
    else:
        text = say(
            "Row {name} lies far from the kept axes, so that no map shows how odd it is.", name=quoted(row)
        )
    causes = _causes(evidence, position, axis)
    if causes:
        text = in_turn(text, say("That is mostly due to {causes}.", causes=joined(causes.values())))
    return Finding(text, "outliers", None if axis is None else names[axis], (row, *causes))


def _causes(evidence: Evidence, position: int, axis: int | None) -> dict[Label, str]:
    """The columns that carry most of a row's coordinate, or of its distance from the axes."""
    lines, seen = evidence.model.linear_map(), evidence.seen
    if lines is None or (values := _row_values(evidence, lines, position)) is None or seen.cloud is None:
        return {}
    place = seen.cloud.points.coordinates[position]
    deviations = np.nan_to_num((values - lines.center) / lines.scale)
    if axis is None:
        # A level is scaled by its frequency, so that its squares count for that much.
        weights = np.where(np.arange(len(values)) < len(lines.numeric), 1, lines.center)
        parts = np.where(np.isnan(values), 0, weights * (deviations - lines.loadings @ place) ** 2)
    else:
        parts = deviations * lines.factors[:, axis] * np.sign(place[axis])
    parts, columns = np.bincount(lines.variables, parts), evidence.model.seen_columns().columns
    expected = lines.center + (axis is None) * lines.scale * (lines.loadings @ place)
    causes: dict[Label, str] = {}
    for variable in np.argsort(-parts)[:_COLUMNS_TOLD].tolist():
        own, (name,) = np.flatnonzero(lines.variables == variable), columns[[variable]].tolist()
        if parts[variable] <= max(_MAIN * parts.max(), 0):
            break
        if (at := own[0]) < len(lines.numeric):
            causes[name] = _against(name, values[at], expected[at], on_axis=axis is not None)
        else:
            causes[name] = quoted(name, lines.levels[own[values[own].argmax()] - len(lines.numeric)])
    return causes


def _against(name: Label, value: float, expected: float, on_axis: bool) -> str:
    fields = {"name": named(name), "value": float(f"{value:.4g}"), "mean": float(f"{expected:.4g}")}
    if on_axis:
        return say("{name} ({value:,.10g}, against a mean of {mean:,.10g})", **fields)
    return say("{name} ({value:,.10g}, where its place on the axes implies {mean:,.10g})", **fields)


def _row_values(evidence: Evidence, lines: LinearMap, position: int) -> np.ndarray | None:
    """A row's numbers and indicators, with NaN for what it lacks; None if the table does not hold them."""
    seen, fitted = evidence.seen, evidence.model.seen_columns()
    if seen.positions is None:
        return None
    frame, row = seen.frame, int(np.arange(seen.frame.n_rows)[seen.positions][position])
    by_name = fitted.named and frame.named
    if not by_name and len(frame.names) != len(fitted.columns):
        return None
    columns = frame.names.get_indexer(fitted.columns[lines.variables]) if by_name else lines.variables
    if (columns < 0).any():
        return None
    split, values = len(lines.numeric), np.full(len(columns), np.nan)
    if split:
        values[:split] = dense(frame.numbers(columns[:split]).read(slice(row, row + 1), ALL))[0]
    for column in np.unique(columns[split:]).tolist():
        own, held = np.flatnonzero(columns == column), frame.series(column).iloc[row]
        if not pd.isna(held) and any(matches := [lines.levels[at - split] == held for at in own]):
            values[own] = matches
    return values

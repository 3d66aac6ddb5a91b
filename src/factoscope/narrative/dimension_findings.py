"""How many axes beat chance, how many describe the table, and what marks each."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from factoscope.messages import say
from factoscope.model.account import Finding
from factoscope.model.axis_reading import has_few_rows
from factoscope.model.wording import in_turn, joined, named, quoted, subjects_of
from factoscope.narrative.evidence import Evidence

_NAMES_TOLD = 4
_MARKING = 0.25  # of the strongest link with an axis, to be named beside it


def dimension_findings(evidence: Evidence) -> Iterator[Finding]:
    axes, chance, told = evidence.axes, evidence.model.chance(), evidence.n_described
    verdict, shares = chance.recommendation, np.cumsum(chance.scree.values) / axes.total
    real = verdict.n_real
    sentences: list[str]
    if has_few_rows(evidence.model):
        real = 0
        sentences = [
            say(
                "With {rows:.0f} rows, the axes describe these rows, which are too few to generalise from.",
                rows=evidence.model.n_obs_,
            )
        ]
    elif not real or real != verdict.count:
        real, sentences = verdict.count, [verdict.reason]
    elif real == 1:
        sentences = [
            say(
                "One axis is larger than chance would give, with {share:.0%} of the inertia.", share=shares[0]
            )
        ]
    else:
        sentences = [
            say(
                "{count} axes are larger than chance would give, with {share:.0%} of the inertia.",
                count=real,
                share=shares[real - 1],
            )
        ]
    if told > max(real, 1):
        sentences.append(
            say("The first {count} axes together show {share:.1%} of it.", count=told, share=shares[told - 1])
            if real
            else say(
                "The first {count} axes show {share:.1%} of the inertia.", count=told, share=shares[told - 1]
            )
        )
    elif real > len(axes):
        sentences.append(
            say(
                "The model kept only {count}: fit it with more components to see the others.", count=len(axes)
            )
        )
    yield Finding(in_turn(*sentences), "dimensions")


def axis_findings(evidence: Evidence) -> Iterator[Finding]:
    axes, table = evidence.axes, evidence.description
    for position, name in enumerate(axes.names()[: evidence.n_described]):
        lines = table[(table["axis"] == name) & ~table["supplementary"] & table["side"].notna()]
        title = axes.title(position)
        if position == 0 and evidence.has_size_axis:
            yield Finding(_size(title, lines), "axis", name, subjects_of(lines))
            continue
        # Over a few class means or fitted values, every correlation is high: the coordinates then speak.
        is_direct = evidence.model.row_spread() is not None
        if not is_direct and (lines["kind"] == "numeric").all():
            lines = lines.assign(eta2=lines["coordinate"] ** 2).sort_values(
                "eta2", ascending=False, kind="stable"
            )
        strongest = lines.groupby(lines["kind"] == "row")["eta2"].transform("max")
        lines = lines[lines["eta2"] >= _MARKING * strongest]
        lines = lines.groupby([lines["side"], lines["kind"] == "row"]).head(_NAMES_TOLD)
        positive, negative = (
            _end(lines[lines["side"] == side], is_direct) for side in ("positive", "negative")
        )
        if evidence.has_size_axis:
            title = say("{axis}, at equal size,", axis=title)
        if positive and negative:
            text = say(
                "{axis} opposes {positive}, on its positive side, to {negative}.",
                axis=title,
                positive=positive,
                negative=negative,
            )
        elif positive:
            text = say("{axis} rises with {names}.", axis=title, names=positive)
        elif negative:
            text = say("{axis} falls with {names}.", axis=title, names=negative)
        else:
            continue
        yield Finding(text, "axis", name, subjects_of(lines))


def _size(title: str, lines: pd.DataFrame) -> str:
    low, high = sorted(lines["correlation"].iloc[[0, -1]])
    return say(
        "{axis} is an axis of size, or of overall level: all {count} active columns move together along it "
        "(r from {low:.2f} to {high:.2f}).",
        axis=title,
        count=len(lines),
        low=low,
        high=high,
    )


def _end(lines: pd.DataFrame, with_correlations: bool) -> str:
    """What marks one end of an axis. A table's rows and its columns are told apart, and never paired."""
    rows, others = list[str](), list[str]()
    for line in lines.itertuples():
        if line.kind == "numeric" and not with_correlations:
            others.append(named(line.variable))
        elif line.kind == "numeric":
            others.append(say("{name} (r = {value:.2f})", name=named(line.variable), value=line.correlation))
        else:
            (rows if line.kind == "row" else others).append(quoted(line.variable, line.level))
    if rows and others:
        return say(
            "{rows} among the rows and {columns} among the columns", rows=joined(rows), columns=joined(others)
        )
    return joined(rows or others) if rows or others else ""

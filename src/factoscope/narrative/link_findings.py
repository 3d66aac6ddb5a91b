"""Which supplementary columns go with which axes."""

from collections.abc import Iterator

import pandas as pd

from factoscope.aliases import Label
from factoscope.interpret.traits import marked, traits
from factoscope.messages import listed, say
from factoscope.model.account import Finding
from factoscope.model.wording import FALSE_ALARMS, named, p_value, quoted, subjects_of
from factoscope.narrative.evidence import Evidence
from factoscope.tables.layout import MISSING

_LINKS_TOLD, _GROUPS_TOLD = 4, 3
_NOTABLE_ETA2 = 0.05


def link_findings(evidence: Evidence) -> Iterator[Finding]:
    """Every kept axis is searched: a small one can still hold all of a difference between groups."""
    if not (names := evidence.model.supplementary_names()):
        return
    lines = evidence.description
    extra = lines[lines["supplementary"] & lines["variable"].isin(names)]
    tests = extra[extra["kind"].isin(["categorical", "numeric"]) & extra["p_value"].notna()]
    linked = tests[(tests["p_value"] < FALSE_ALARMS / max(len(tests), 1)) & (tests["eta2"] >= _NOTABLE_ETA2)]
    linked = linked.sort_values("eta2", ascending=False, kind="stable").drop_duplicates("variable")
    labels = {name: evidence.axes.label(position) for position, name in enumerate(evidence.axes.names())}
    for line in linked.head(_LINKS_TOLD).itertuples():
        fields = {"name": named(line.variable), "axis": labels[line.axis], "p": p_value(line.p_value)}
        if line.kind == "numeric":
            text = say(
                "{name} is correlated with {axis} (r = {value:.2f}, {p}).", value=line.correlation, **fields
            )
            yield Finding(text, "link", line.axis, (line.variable,))
            continue
        own = (
            (extra["kind"] == "category")
            & (extra["axis"] == line.axis)
            & extra["variable"].isin([line.variable])
        )
        levels = extra[own].sort_values("v_test")["level"]
        answered = levels[[level != MISSING for level in levels]]
        low, *_, high = answered if len(answered) > 1 else levels
        text = say(
            "The groups of {name} differ most on {axis} (η² = {eta2:.2f}, {p}): {high} lies on its "
            "positive side, and {low} on the other.",
            eta2=line.eta2,
            high=quoted(high),
            low=quoted(low),
            **fields,
        )
        yield Finding(text, "link", line.axis, (line.variable, high, low))
        yield from _distinct_groups(evidence, line.variable, len(answered))
    if len(rest := linked["variable"].iloc[_LINKS_TOLD:]):
        yield Finding(
            say("Also linked with the axes: {names}.", names=listed(rest)), "link", None, tuple(rest)
        )
    if len(others := tests.loc[~tests["variable"].isin(linked["variable"]), "variable"].unique()):
        text = say("No notable link with any kept axis: {names}.", names=listed(others))
        yield Finding(text, "unlinked", None, tuple(others))


def _distinct_groups(evidence: Evidence, variable: Label, n_groups: int) -> Iterator[Finding]:
    if evidence.groups is None or evidence.groups[0] != variable:
        return
    by_group = evidence.groups[1].groupby("group", sort=False)
    described: list[pd.DataFrame] = [
        lines for group, own in by_group if group != MISSING and len(lines := marked(own))
    ]
    described.sort(key=lambda lines: -lines["effect_size"].abs().max())
    # Of two groups, the second only mirrors the first.
    for lines in described[: 1 if n_groups == 2 else _GROUPS_TOLD]:
        group = lines["group"].iloc[0]
        text = say("{group} stands out: {traits}.", group=quoted(group), traits=traits(lines))
        yield Finding(text, "traits", None, (variable, group, *subjects_of(lines)))

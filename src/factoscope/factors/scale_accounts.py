"""A screening, scored scales and ω, in words and tables."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from factoscope.aliases import Label
from factoscope.messages import listed, say
from factoscope.model.account import Account, Entry, Finding, Passage, ResultTable, Section, Shown
from factoscope.model.listings import MOST_LINES, heading, worded
from factoscope.model.wording import named
from factoscope.summary import Listing, weight_lines

if TYPE_CHECKING:
    from factoscope.factors.general_factor import Omega
    from factoscope.factors.scales import Scales
    from factoscope.factors.screening import Screening

_CROWDED_END = 50  # percent of an item's answers
_LOW_ALPHA, _LOW_ITEM_REST = 0.7, 0.3


def screening_account(found: "Screening") -> Account:
    entries: list[Entry] = [
        Passage(lambda: [Listing(say("Answers to each item"), worded(found.items), 2, MOST_LINES)]),
        ResultTable("screening_items", found.items.copy),
        ResultTable("screening_answers", found.answers.copy),
        ResultTable("screening_respondents", found.respondents.copy),
    ]
    method = say(
        "Answers were screened for gaps, values off the scale, runs of one answer, and Mahalanobis distances "
        "beyond the 0.001 level. The screening removed no one."
    )
    title = say("Screening")
    return Account(
        title, (), [Section("screening", entries, title)], tuple(_screening_findings(found)), [method]
    )


def _screening_findings(found: "Screening") -> Iterator[Finding]:
    items, people = found.items, found.respondents
    text = say(
        "Of the answers of {rows:,} respondents to {count:,} items from {low:g} to {high:g}, {share:.1%} "
        "are missing.",
        rows=len(people),
        count=len(items),
        low=found.limits[0],
        high=found.limits[1],
        share=items["missing"].sum() / (len(people) * len(items)),
    )
    yield Finding(text, "table")
    if len(found.off_scale):
        values = listed(f"{value:g}" for value in found.off_scale.index)
        yield Finding(
            say(
                "Values off the scale: {values} ({count:,} in all).",
                values=values,
                count=found.off_scale.sum(),
            ),
            "table",
        )
    crowded = items.index[items[["floor", "ceiling"]].max(axis=1) > _CROWDED_END].tolist()
    if crowded and found.limits[1] - found.limits[0] > 1:
        text = say("Over half of the answers are at one end of the scale in: {names}.", names=listed(crowded))
        yield Finding(text, "table", None, tuple(crowded))
    for flag, who in (
        ("incomplete", say("answered under half of the items")),
        ("straight", say("gave one answer throughout")),
        ("distant", say("lie far from the others")),
    ):
        if names := people.index[people[flag]].tolist():
            text = say(
                "Respondents who {who}: {count:,} ({names}).",
                who=who,
                count=len(names),
                names=listed(names, 5),
            )
            yield Finding(text, "table", None, tuple(names))


def scales_account(found: "Scales") -> Account:
    entries: list[Entry] = [
        Passage(lambda: _scale_tables(found)),
        ResultTable("scale_reliability", found.reliability.copy),
        ResultTable("keyed_items", found.items.copy),
        ResultTable("scale_correlations", found.correlations.copy),
        ResultTable("scores", found.scores.copy),
    ]
    method = say(
        "Each scale was scored as the mean of its keyed items, for those who answered {share:.0%} of them or "
        "more. Reliability was measured by Cronbach's α, with Feldt's interval, and by McDonald's ω.",
        share=found.min_answered,
    )
    title, overview = say("Scales"), weight_lines(found.rows.kind, found.rows.size)
    return Account(
        title,
        overview,
        [Section("scales", entries, title)],
        tuple(_scale_findings(found)),
        [method],
        found.notes,
    )


def _scale_tables(found: "Scales") -> Iterator[Shown]:
    shown = found.reliability.drop(columns="mean_correlation").dropna(axis=1, how="all")
    yield Listing(say("Reliability of the scales"), worded(shown, rows=True), 2, MOST_LINES)
    items = found.items
    names = [
        say("{name} (reversed)", name=named(name)) if turned else name
        for name, turned in zip(items.index, items["reversed"], strict=True)
    ]
    table = items[["scale", "mean", "sd", "item_rest", "alpha_if_dropped"]].set_axis(pd.Index(names, object))
    yield Listing(say("Items of the scales"), worded(table), 2, MOST_LINES)
    if len(found.correlations) > 1:
        yield Listing(
            say("Correlations between the scales"), worded(found.correlations, rows=True), 2, MOST_LINES
        )


def against_key(scale: Label, names: list[Label]) -> Finding:
    text = say(
        "In {scale}, these items run against their key: {names}. Check their wording, and add or remove "
        "the minus sign.",
        scale=scale,
        names=listed(names, 20),
    )
    return Finding(text, "scale", None, (scale, *names))


def _scale_findings(found: "Scales") -> Iterator[Finding]:
    for scale, own in found.items[found.items["against_key"]].groupby("scale", sort=False):
        yield against_key(scale, own.index.tolist())
    for name, line in found.reliability.dropna(subset="alpha").iterrows():
        fields = {"scale": named(heading(name)), "count": int(line["n_items"])}
        result = say(
            "α = {alpha:.2f}, 95% interval {lower:.2f} to {upper:.2f}",
            alpha=line["alpha"],
            lower=line["alpha_lower"],
            upper=line["alpha_upper"],
        )
        if line["alpha"] < _LOW_ALPHA:
            text = say(
                "The {count} items of {scale} fall short of the usual reliability of 0.7 ({result}).",
                result=result,
                **fields,
            )
        else:
            text = say(
                "The {count} items of {scale} make a reliable scale ({result}).", result=result, **fields
            )
        yield Finding(text, "scale", None, (name,))
    items = found.items
    if weak := items.index[(items["item_rest"] < _LOW_ITEM_REST) & ~items["against_key"]].tolist():
        yield Finding(
            say("These items correlate under 0.3 with the rest of their scale: {names}.", names=listed(weak)),
            "scale",
            None,
            tuple(weak),
        )


def omega_account(found: "Omega") -> Account:
    tables = [
        ResultTable(
            "omega_loadings", found.loadings.copy, say("Schmid–Leiman loadings"), brief=True, decimals=2
        ),
        ResultTable(
            "omega_groups", found.groups.copy, say("Shares of each group's sum score"), brief=True, decimals=2
        ),
    ]
    text = say(
        "The general factor explains {hierarchical:.0%} of the variance of the total score (ω hierarchical), "
        "and all the factors {total:.0%} (ω total). It holds {common:.0%} of the common variance.",
        hierarchical=found.hierarchical,
        total=found.total,
        common=found.explained_common_variance,
    )
    title, method = (
        say("General factor"),
        say("The general factor was found by Schmid and Leiman's transformation."),
    )
    return Account(
        title, (), [Section("omega", tables, title)], [Finding(text, "scale")], [method], found.notes
    )

"""What the analysis found, in plain sentences. Each is computed, and none goes beyond its numbers."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from factoscope.interpret.checks import is_factor_model
from factoscope.messages import listed, say
from factoscope.methods.contingency import NO_TEST
from factoscope.model.axis_count import (
    analyses_class_means,
    analyses_classes,
    analyses_counts,
    analyses_shares,
)
from factoscope.plot.map_contents import axis_label
from factoscope.plot.observations import axis_count
from factoscope.report.evidence import FALSE_ALARMS, Evidence
from factoscope.report.factor_findings import factor_topics
from factoscope.report.wording import joined, marked, named, p_value, traits, weighting

Sentences = Iterator[str]

_AXES_TOLD, _NAMES_TOLD, _GROUPS_TOLD, _CLUSTERS_TOLD = 5, 4, 3, 10
_MARKING = 0.25  # of the strongest link with an axis, to be named beside it
_NOTABLE_ETA2 = 0.05


def findings(
    evidence: Evidence, notes: Sequence[str], set_aside: Mapping[Any, str]
) -> list[tuple[str, list[str]]]:
    """Topics, each with its sentences."""
    model, seen = evidence.model, evidence.seen
    topics: list[tuple[str, Sentences]] = [
        (say("Data"), _data(evidence)),
        (say("Notes"), _notes(evidence, notes, set_aside)),
    ]
    if is_factor_model(model):
        topics += factor_topics(evidence)
    elif axis_count(model):
        topics += [
            (say("Dimensions"), _dimensions(evidence)),
            (say("Axes"), _axes(evidence)),
            (say("Links"), _groups(evidence)),
            (say("Outliers"), _outliers(evidence)),
        ]
    if seen.model is not model:
        topics.append((say("Clusters"), _clusters(seen.model)))
    return [(topic, told) for topic, sentences in topics if (told := list(sentences))]


def _data(evidence: Evidence) -> Sentences:
    model, seen = evidence.model, evidence.seen
    if is_factor_model(model):
        items = model.loadings_.index
        yield say(
            "The analysis covers {rows:,.0f} rows and {count:,} items: {names}.",
            rows=model.n_rows_,
            count=len(items),
            names=listed(items),
        )
    else:
        active = model.active_columns_
        yield say(
            "The analysis covers {rows:,} rows and {count:,} active columns: {names}.",
            rows=model.n_rows_,
            count=len(active),
            names=listed(active),
        )
        if extra := evidence.supplementary:
            yield say(
                "Supplementary columns, placed on the axes without shaping them: {names}.",
                names=listed(extra),
            )
    if analyses_classes(model):
        yield _classes(model)
    if analyses_shares(model):
        yield NO_TEST
    elif analyses_counts(model):
        test = model.chi2_
        result = say(
            "χ² = {statistic:,.2f}, df = {df:,}, {p}; Cramér's V = {v:.2f}",
            statistic=test.statistic,
            df=test.df,
            p=p_value(test.pvalue),
            v=model.cramers_v_,
        )
        if test.pvalue < FALSE_ALARMS:
            yield say("Rows and columns are associated ({result}).", result=result)
        else:
            yield say("There is no evidence that rows and columns are associated ({result}).", result=result)
    if evidence.counted:
        yield weighting(evidence.counted)
    if evidence.weights is not None and (count := int((evidence.weights == 0).sum())):
        yield say("Rows of no weight are supplementary: {count:,}.", count=count)
    if seen.is_sample:
        yield say(
            "The maps of rows and the outliers rest on {shown:,} of the {total:,} rows: a random sample, "
            "and the most extreme. Everything else rests on them all.",
            shown=len(seen.cloud.index),
            total=seen.sampled_from,
        )


def _classes(model: Any) -> str:
    fields = {"name": named(model.column_types_.index.drop(model.active_columns_)[0]), "ratio": model.ratio_}
    if analyses_class_means(model):
        return say(
            "The axes are those of the means of the classes of {name}, which hold {ratio:.1%} of the "
            "inertia. Correlations with the axes are over those means.",
            **fields,
        )
    return say(
        "The axes are those of the rows' deviations from the means of their classes of {name}, which hold "
        "{ratio:.1%} of the inertia.",
        **fields,
    )


def _notes(evidence: Evidence, notes: Sequence[str], set_aside: Mapping[Any, str]) -> Sentences:
    by_reason: dict[str, list[Any]] = {}
    for name, reason in set_aside.items():
        by_reason.setdefault(reason, []).append(name)
    for reason, names in by_reason.items():
        yield say("Set aside ({reason}): {names}.", reason=reason, names=listed(names, 20))
    yield from dict.fromkeys([*notes, *evidence.model.notes_])


def _dimensions(evidence: Evidence) -> Sentences:
    choice, model = evidence.choice, evidence.model
    if choice.recommended == 1:
        yield say("One axis is worth reading. {reason}", reason=choice.reason)
    elif choice.recommended:
        yield say("{count} axes are worth reading. {reason}", count=choice.recommended, reason=choice.reason)
    else:
        yield choice.reason
    if choice.recommended > model.n_components_:
        yield say(
            "The model kept only {count}: fit it with more components to see the others.",
            count=model.n_components_,
        )
    if model.n_components_ > 1:
        yield say(
            "The first plane shows {share:.1%} of the inertia.",
            share=model.eigenvalues_["cumulative"].iloc[1] / 100,
        )
    if evidence.n_meaningful > 1 and len(rates := corrected_rates(model)) > 1:
        yield say(
            "Raw rates understate an MCA: with Greenacre's correction, that plane shows {share:.1%}.",
            share=rates["cumulative"].iloc[1] / 100,
        )


def corrected_rates(model: Any) -> pd.DataFrame:
    """Greenacre's rates, for an MCA that can give them."""
    has_rates = hasattr(model, "corrected_eigenvalues") and len(model.active_columns_) > 1
    return (
        model.corrected_eigenvalues() if has_rates and model._fitted.spectrum is not None else pd.DataFrame()
    )


def _axes(evidence: Evidence) -> Sentences:
    model = evidence.model
    for position in range(min(evidence.n_meaningful, _AXES_TOLD)):
        table, axis = evidence.axes, axis_label(model, position)
        lines = table[(table["axis"] == axis) & ~table["supplementary"] & table["side"].notna()]
        strongest = lines.groupby(lines["kind"] == "row")["eta2"].transform("max")
        lines = lines[lines["eta2"] >= _MARKING * strongest]
        ends = [_end(lines[lines["side"] == side]) for side in ("positive", "negative")]
        title = say(
            "{axis} ({share:.1%})", axis=axis, share=model.eigenvalues_["percent"].iloc[position] / 100
        )
        if all(ends):
            yield say(
                "{axis} opposes {positive}, on its positive side, to {negative}.",
                axis=title,
                positive=ends[0],
                negative=ends[1],
            )
        elif ends[0]:
            yield say("{axis} rises with {names}.", axis=title, names=ends[0])
        elif ends[1]:
            yield say("{axis} falls with {names}.", axis=title, names=ends[1])


def _end(lines: pd.DataFrame) -> str:
    """What marks one end of an axis."""

    def name(line: Any) -> str:
        if line.kind == "numeric":
            return say("{name} (r = {value:.2f})", name=named(line.variable), value=line.correlation)
        return say("“{name}”", name=named(line.variable, line.level))

    rows, others = (
        [name(line) for line in lines[(lines["kind"] == "row") == is_row].head(_NAMES_TOLD).itertuples()]
        for is_row in (True, False)
    )
    if rows and others:
        return say("{rows} (with {columns})", rows=joined(rows), columns=joined(others))
    return joined(rows or others) if rows or others else ""


def _groups(evidence: Evidence) -> Sentences:
    if not evidence.n_meaningful or not evidence.supplementary:
        return
    extra = evidence.axes[evidence.axes["supplementary"]]
    tests = extra[extra["kind"].isin(["categorical", "numeric"])]
    linked = tests[(tests["p_value"] < FALSE_ALARMS / max(len(tests), 1)) & (tests["eta2"] >= _NOTABLE_ETA2)]
    linked = linked.sort_values("eta2", ascending=False, kind="stable").drop_duplicates("variable")
    for line in linked.head(_NAMES_TOLD).itertuples():
        if line.kind == "numeric":
            yield say(
                "{name} is correlated with {axis} (r = {value:.2f}, {p}).",
                name=named(line.variable),
                axis=line.axis,
                value=line.correlation,
                p=p_value(line.p_value),
            )
            continue
        levels = extra[
            (extra["kind"] == "category")
            & (extra["axis"] == line.axis)
            & extra["variable"].isin([line.variable])
        ]
        low, *_, high = levels.sort_values("v_test")["level"]
        yield say(
            "The groups of {name} differ most on {axis} (η² = {eta2:.2f}, {p}): “{high}” lies on its "
            "positive side, and “{low}” on the other.",
            name=named(line.variable),
            axis=line.axis,
            eta2=line.eta2,
            p=p_value(line.p_value),
            high=named(high),
            low=named(low),
        )
        yield from _distinct_groups(evidence, line.variable)
    if len(linked) > _NAMES_TOLD:
        yield say("Also linked with the axes: {names}.", names=listed(linked["variable"].iloc[_NAMES_TOLD:]))
    if len(others := tests.loc[~tests["variable"].isin(linked["variable"]), "variable"].unique()):
        yield say("No notable link with these axes: {names}.", names=listed(others))


def _distinct_groups(evidence: Evidence, variable: Any) -> Sentences:
    if evidence.groups is None or evidence.groups[0] != variable:
        return
    described = [marked(lines) for _, lines in evidence.groups[1].groupby("group", sort=False)]
    described = sorted(filter(len, described), key=lambda lines: -lines["effect_size"].abs().max())
    for lines in described[:_GROUPS_TOLD]:
        yield say(
            "“{group}” stands out: {traits}.", group=named(lines["group"].iloc[0]), traits=traits(lines)
        )


def _outliers(evidence: Evidence) -> Sentences:
    if (found := evidence.outliers) is None:
        return
    flagged, sampled = found.flagged, evidence.seen.is_sample
    far = flagged.index[(flagged["far_on_axes"] | flagged["far_from_axes"]).to_numpy()]
    if len(far):
        names = joined(say("“{name}”", name=named(name)) for name in far[:3])
        count = say("{count:,}", count=len(far))
        if len(far) == 1 and not sampled:
            yield say(
                "One row lies farther out than a normal cloud of this size would reach: {names}.", names=names
            )
        else:
            yield say(
                "{count} rows lie farther out than a normal cloud of this size would reach: {names}.",
                count=say("At least {count}", count=count) if sampled else count,
                names=names if len(far) <= 3 else say("the farthest are {names}", names=names),
            )
        if len(getattr(evidence.model, "categories_", ())):
            yield say("A rare category is enough to put a row far out.")
    elif found.score_cutoff**2 >= evidence.model.n_rows_ - 1:
        yield say("There are too few rows to tell whether any lies farther out than chance would give.")
    else:
        yield say("No row lies farther out than chance would give.")
    yield from found.alone_on_axes()


def _clusters(model: Any) -> Sentences:
    yield from model.verdict_
    if model.structure_ == "none":
        return
    description = model.description_
    for name, size in model.sizes_.head(_CLUSTERS_TOLD).iterrows():
        lines = marked(description[description["group"] == name])
        yield say(
            "{cluster} (n = {count:,.0f}): {traits}.",
            cluster=name if model.has_structure_ else say("{cluster}, a slice", cluster=name),
            count=size["rows"],
            traits=traits(lines) if len(lines) else say("no marked trait"),
        )

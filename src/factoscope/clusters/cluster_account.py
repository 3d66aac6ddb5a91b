"""The summary of a clustering."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from factoscope.interpret.long_tables import without_mirrors
from factoscope.messages import listed, say
from factoscope.summary import Listing, Summary, note_lines, weight_lines

_TRAITS_SHOWN = 6
_CLUSTERS_DESCRIBED = 12


def summarise_clusters(model: Any, language: str) -> Summary:
    sizes = model.sizes_
    figures = {"count": model.n_clusters_, "axes": model.centers_.shape[1], "share": model.between_share_}
    heading = (
        say("Clusters: {count}. Axes used: {axes}. Inertia between the clusters: {share:.1%}.", **figures)
        if model.has_structure_ or model.n_clusters_ == 1
        else say("Slices: {count}. Axes used: {axes}. Inertia between the slices: {share:.1%}.", **figures)
    )
    parts: list[str | Listing] = [heading, *model.verdict_]
    if counted := model._fitted.rows:
        parts += weight_lines(counted.kind, counted.size)
    table = pd.concat([sizes[["rows", "percent"]], model.centers_.iloc[:, :3]], axis=1)
    titles = [say("rows"), say("percent"), *table.columns[2:]]
    parts.append(
        Listing(say("Sizes and centres"), table.set_axis(pd.Index(titles, object), axis=1), decimals=2)
    )
    description, paragons = model.description_, getattr(model, "paragons_", None)
    for name in model.cluster_names_[:_CLUSTERS_DESCRIBED]:
        if len(traits := description[description["group"] == name]):
            parts.append(_traits(name, traits))
        if paragons is not None:
            rows = listed(paragons.loc[paragons["cluster"] == name, "row"])
            parts.append(say("Most typical rows of {cluster}: {rows}.", cluster=name, rows=rows))
    parts.append(
        say("effect: the gap to the overall mean, in standard deviations. A level's mean is its share.")
    )
    notes = [note for note in (*model.analysis_.notes_, *model.notes_) if note not in model.verdict_]
    return Summary(model.title, [*parts, *note_lines(notes)], language)


def method_lines(model: Any) -> Iterator[str]:
    """How the verdict was reached, for a paper."""
    if (pieces := model._fitted.pieces) is not None:
        yield say(
            "The tree was first cut into {count} pieces, and those that touch were joined.", count=len(pieces)
        )
    if model._fitted.verdict.has_trend is not None:
        yield say(
            "Neighbouring clusters were called separate where the rows along the line between their centres "
            "fell to half the density of the lower peak, and were tighter on each side than in a flat cloud "
            "(p ≤ 0.002)."
        )


def _traits(name: str, traits: pd.DataFrame) -> Listing:
    traits = without_mirrors(traits)
    labels = [
        variable if level is None else (variable, level)
        for variable, level in zip(traits["variable"], traits["level"], strict=True)
    ]
    table = pd.DataFrame(
        traits[["effect_size", "mean", "overall_mean", "v_test"]].to_numpy(),
        pd.Index(labels, object, tupleize_cols=False),
        pd.Index([say("effect"), say("mean"), say("overall mean"), "v-test"], object),
    )
    return Listing(say("What sets {cluster} apart", cluster=name), table, decimals=2, most_rows=_TRAITS_SHOWN)

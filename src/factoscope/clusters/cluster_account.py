"""A clustering in sentences, tables and figures."""

from collections.abc import Iterator

import pandas as pd

from factoscope.clusters.cluster_results import ClusterResults
from factoscope.interpret.traits import marked, trait_table, traits, without_mirrors
from factoscope.messages import listed, say
from factoscope.model.account import Chart, Entry, Finding, Passage, ResultTable, Section, Shown
from factoscope.model.wording import subjects_of
from factoscope.summary import Listing, weight_lines

_TRAITS_SHOWN = 6
_CLUSTERS_DESCRIBED = 12


def cluster_section(model: ClusterResults) -> Section:
    def numbered(table: pd.DataFrame) -> pd.DataFrame:
        return table.rename(index={name: number for number, name in enumerate(model.cluster_names_, 1)})

    entries: list[Entry] = [
        Passage(lambda: [_heading(model)]),
        Passage(lambda: model.verdict_, "summary"),
        Passage(lambda: _tables(model)),
        Chart("clusters", say("Clusters that overlap on this plane may lie apart on other axes.")),
        ResultTable("clusters", lambda: numbered(pd.concat([model.sizes_, model.centers_], axis=1))),
        ResultTable(
            "clusters_described",
            lambda: numbered(model.description_.set_index("group").rename_axis("cluster")),
        ),
    ]
    if model.holds_rows():
        entries += [
            Chart(
                "dendrogram",
                say("Branches take the colour of the cluster that most of their rows belong to."),
            ),
            ResultTable("paragons", lambda: numbered(model.paragons_.set_index("cluster"))),
            ResultTable("distinctive_rows", lambda: numbered(model.distinctive_.set_index("cluster"))),
        ]
    return Section("clusters", [*entries, *[Chart("cluster_profiles")] * (model.n_clusters_ > 1)])


def cluster_findings(model: ClusterResults) -> Iterator[Finding]:
    yield from (Finding(sentence, "structure") for sentence in model.verdict_)
    if model.structure_ == "none":
        return
    description = model.description_
    for name, size in model.sizes_["rows"].head(_CLUSTERS_DESCRIBED).items():
        lines = marked(description[description["group"] == name])
        text = say(
            "{cluster} (n = {count:,.0f}): {traits}.",
            cluster=name if model.has_structure_ else say("{cluster}, a slice", cluster=name),
            count=size,
            traits=traits(lines) if len(lines) else say("no marked trait"),
        )
        yield Finding(text, "clusters", None, (name, *subjects_of(lines)))


def _heading(model: ClusterResults) -> str:
    figures = {"count": model.n_clusters_, "axes": model.centers_.shape[1], "share": model.between_share_}
    if model.has_structure_ or model.n_clusters_ == 1:
        return say(
            "Clusters: {count}. Axes used: {axes}. Inertia between the clusters: {share:.1%}.", **figures
        )
    return say("Slices: {count}. Axes used: {axes}. Inertia between the slices: {share:.1%}.", **figures)


def _tables(model: ClusterResults) -> Iterator[Shown]:
    if counted := model.row_count():
        yield from weight_lines(counted.kind, counted.size)
    table = pd.concat([model.sizes_[["rows", "percent"]], model.centers_.iloc[:, :3]], axis=1)
    titles = [say("rows"), say("percent"), *table.columns[2:]]
    yield Listing(say("Sizes and centres"), table.set_axis(pd.Index(titles, object), axis=1), decimals=2)
    description, paragons = model.description_, model.paragons_ if model.holds_rows() else None
    for name in model.cluster_names_[:_CLUSTERS_DESCRIBED]:
        if len(lines := without_mirrors(description[description["group"] == name])):
            yield Listing(
                say("What sets {cluster} apart", cluster=name), trait_table(lines), 2, _TRAITS_SHOWN
            )
        if paragons is not None:
            rows = listed(paragons.loc[paragons["cluster"] == name, "row"])
            yield say("Most typical rows of {cluster}: {rows}.", cluster=name, rows=rows)
    yield say("effect: the gap to the overall mean, in standard deviations. A level's mean is its share.")

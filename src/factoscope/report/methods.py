"""A methods paragraph for a paper, and the code that reproduces the analysis."""

from collections.abc import Iterator, Mapping
from typing import Any

from factoscope import __version__
from factoscope.clusters.cluster_account import method_lines
from factoscope.interpret.checks import is_factor_model
from factoscope.messages import say
from factoscope.model.axis_count import analyses_counts
from factoscope.report.code import constructor
from factoscope.report.evidence import Evidence
from factoscope.report.wording import weighting
from factoscope.tables.correlation import Correlation


def method_title(model: Any) -> str:
    return say("Factor analysis") if is_factor_model(model) else model.title


def methods_sentences(evidence: Evidence) -> Iterator[str]:
    model, whole = evidence.model, evidence.seen.model
    if is_factor_model(model):
        yield say("An exploratory factor analysis was carried out.")
        yield model.summary().parts[0]
        yield say(
            "Sampling adequacy was assessed by the Kaiser-Meyer-Olkin index and by Bartlett's test of "
            "sphericity, and the reliability of each scale by Cronbach's α and McDonald's ω."
        )
    else:
        yield say(
            "{method} was carried out on {rows:,} rows and {columns:,} active columns.",
            method=model.title,
            rows=model.n_rows_,
            columns=len(model.active_columns_),
        )
        yield from _coding(model)
        if evidence.supplementary:
            yield say(
                "Supplementary columns were projected afterwards, and took no part in building the axes."
            )
    if evidence.counted:
        yield weighting(evidence.counted)
    yield from model.notes_
    yield evidence.choice.method
    if whole is not model:
        yield say(
            "The rows were clustered by Ward's method on the first {axes} axes, and the tree was cut into "
            "{count} clusters.",
            axes=whole.centers_.shape[1],
            count=whole.n_clusters_,
        )
        if whole.consolidate:
            yield say("The partition was consolidated by k-means.")
        yield from method_lines(whole)
        yield from whole.notes_
    yield say("All computations used factoscope {version}.", version=__version__)


def _coding(model: Any) -> Iterator[str]:
    if analyses_counts(model):
        yield say(
            "Row and column profiles were compared by the χ² distance, and are shown in principal "
            "coordinates."
        )
        return
    if len(getattr(model, "columns_", ())):
        scale = getattr(model, "scale", True)
        if isinstance(scale, Mapping) and not all(scale.values()):
            yield say("Numeric columns were centred, and scaled to unit variance in some of the groups.")
        elif scale or isinstance(scale, Mapping):
            yield say("Numeric columns were centred and scaled to unit variance.")
        else:
            yield say("Numeric columns were centred, but not scaled.")
    if getattr(model, "metric", None) is not None:
        yield say("Distances between rows used a metric given by the analyst.")
    if count := len(getattr(model, "categories_", ())):
        yield say(
            "Categorical columns were coded as {count:,} indicators, each weighted by the inverse of its "
            "frequency.",
            count=count,
        )
    if hasattr(type(model), "groups_"):
        yield say(
            "Each of the {count} active groups of columns was weighted by the inverse of its own first "
            "eigenvalue.",
            count=len(model.groups_),
        )


def reproducing_code(evidence: Evidence, data: Any, language: str) -> str:
    """Python, from the model's parameters. Where the table came from is not known here."""
    source = 'fs.read_table("data.csv")'
    if isinstance(data, Correlation):
        source = f'fs.Correlation.read("correlations.csv", n_obs={data.n_obs:g})'
    weights = "" if evidence.weights is None and not evidence.counted else ", sample_weight=weights"
    lines = [
        "import factoscope as fs",
        "",
        f"data = {source}  # the table that was analysed",
        *(["weights = ...  # the weight that each row was given"] if weights else []),
        f"model = {constructor(evidence.seen.model)}.fit(data{weights})",
        f'fs.write_report(model, data, "report.html", language="{language}")',
    ]
    return "\n".join(lines)

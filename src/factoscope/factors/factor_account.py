"""A factor analysis in words and tables, from adequacy to scales."""

from collections.abc import Callable, Iterator
from functools import partial
from operator import attrgetter

import numpy as np
import pandas as pd

from factoscope.factors.adjusted_chi_square import MOST_TESTED_ITEMS
from factoscope.factors.factor_results import FactorResults
from factoscope.factors.scale_keys import SALIENT_LOADING
from factoscope.messages import listed, say
from factoscope.model.account import Chart, Entry, Passage, ResultTable, Section
from factoscope.model.listings import MOST_LINES, figure_table, heading, rule_listing, worded
from factoscope.model.standard_sections import scree_chart
from factoscope.model.wording import p_value
from factoscope.summary import Listing

Parts = Iterator[str | Listing]

_MOST_ITEMS_SHOWN = 300
_METHODS = {
    "minres": say("minimum residuals"),
    "ml": say("maximum likelihood"),
    "paf": say("principal axes"),
    "principal": say("principal components"),
}
_CORRELATIONS = {
    "pearson": "Pearson",
    "spearman": "Spearman",
    "polychoric": say("polychoric"),
    "tetrachoric": say("tetrachoric"),
    "polyserial": say("mixed"),
    "mixed": say("mixed"),
}
_GRADES = (
    (0.9, say("excellent adequacy")),
    (0.8, say("good adequacy")),
    (0.7, say("fair adequacy")),
    (0.6, say("mediocre adequacy")),
    (0.5, say("poor adequacy")),
    (0.0, say("too low for factoring")),
)


def setting(model: FactorResults, rotation: str, correlation: str) -> str:
    return say(
        "The analysis covers {rows:,} rows and {n_items:,} items. Correlations: {correlation}. "
        "Extraction: {method}. Rotation: {rotation}.",
        n_items=len(model.loadings_),
        rows=model.n_rows_,
        correlation=_CORRELATIONS[correlation] if model._fitted.scorer else say("as given"),
        method=_METHODS[model._fitted.method],
        rotation=say("no rotation") if rotation.lower() == "none" or model.n_factors_ == 1 else rotation,
    )


def factor_sections(model: FactorResults, cutoff: float = 0.0) -> Iterator[Section]:
    """Loadings under `cutoff` are hidden."""
    adequacy: list[Entry] = [
        Passage(lambda: adequacy_parts(model), "summary"),
        Chart("correlations", say("Items that go together are side by side.")),
        Passage(
            lambda: [Listing(say("KMO by item"), model.kmo_.per_variable.to_frame("KMO"), 2, MOST_LINES)],
            "report",
        ),
    ]
    yield Section("adequacy", adequacy)
    dimensions: list[Entry] = [
        Passage(lambda: [count_sentence(model)], "summary"),
        scree_chart(),
        Passage(lambda: [_against_chance(model)]),
        Passage(lambda: [rule_listing(model.chance().by_rule, say("factors kept"))], "summary"),
    ]
    yield Section("dimensions", dimensions)
    loadings: list[Entry] = [
        Chart("loadings", say("Items are grouped by their main factor.")),
        Chart(
            "factor_diagram", say("Loadings of 0.3 or more, and correlations between factors of 0.2 or more.")
        ),
        Passage(lambda: loading_parts(model, cutoff)),
        *(ResultTable(name, partial(build, model)) for name, build in _FILES.items()),
    ]
    yield Section("loadings", loadings, say("Loadings"))
    yield Section("fit", [Passage(lambda: fit_parts(model))], say("Fit"))
    yield Section("scales", [Passage(lambda: scale_parts(model))], say("Scales"))
    yield Section("rows", [Chart("rows", say("Rows that lie together are alike."))], say("Factor scores"))


def _item_table(model: FactorResults) -> pd.DataFrame:
    measures = [model.communalities_, model.uniquenesses_, model.complexity_, model.kmo_.per_variable]
    return pd.concat([model.loadings_, *measures], axis=1)


def _scale_table(model: FactorResults) -> pd.DataFrame:
    scales = model.scales_
    return scales.assign(
        **{name: [", ".join(map(str, own)) for own in scales[name]] for name in ("items", "reversed")}
    )


def _statistics(model: FactorResults) -> pd.DataFrame:
    sphericity = {f"sphericity_{name}": value for name, value in vars(model.sphericity_).items()}
    return figure_table({"kmo": model.kmo_.overall} | sphericity | model.statistics_)


_FILES: dict[str, Callable[[FactorResults], pd.DataFrame]] = {
    "loadings": _item_table,
    **{
        name: attrgetter(f"{name}_")
        for name in (
            "eigenvalues",
            "variance",
            "standard_errors",
            "structure",
            "factor_correlations",
            "residuals",
            "score_weights",
        )
    },
    "scales": _scale_table,
    "scale_items": attrgetter("scale_items_"),
    "correlations": attrgetter("correlation_"),
    "statistics": _statistics,
}


def adequacy_parts(model: FactorResults) -> Iterator[str]:
    adequacy, test = model.kmo_, model.sphericity_
    yield say(
        "KMO is {kmo:.2f}: {grade}. Bartlett's sphericity test gives χ² = {statistic:,.2f}, df = {df:,}, "
        "{pvalue}: {verdict}. The determinant is {determinant:.3g}.",
        kmo=adequacy.overall,
        grade=next(grade for least, grade in _GRADES if adequacy.overall >= least),
        statistic=test.statistic,
        df=test.df,
        pvalue=p_value(test.pvalue),
        verdict=say("the items are correlated") if test.pvalue < 0.05 else say("the items may be unrelated"),
        determinant=adequacy.determinant,
    )
    if len(weak := adequacy.per_variable.index[adequacy.per_variable < 0.5 - 1e-12]):
        yield say("Items with a KMO under 0.5, which pruning may drop: {names}.", names=listed(weak))


def count_sentence(model: FactorResults) -> str:
    verdict = model.chance().recommendation
    return say(
        "Factors kept: {kept}. Recommended: {suggested}. {reason}",
        kept=model.n_factors_,
        suggested=verdict.count,
        reason=verdict.reason,
    )


def _against_chance(model: FactorResults) -> Listing:
    count = max(model.chance().recommendation.count, model.n_factors_) + 2
    shown = model.parallel_analysis_.drop(columns="mean").head(count)
    return Listing(say("Eigenvalues against chance"), worded(shown, rows=True))


def loading_parts(model: FactorResults, cutoff: float) -> Parts:
    extras = [model.communalities_, model.uniquenesses_, model.complexity_]
    table = worded(model.sorted_loadings(cutoff).join(pd.concat(extras, axis=1)))
    yield Listing(say("Pattern loadings") if model.oblique_ else say("Loadings"), table, 2, _MOST_ITEMS_SHOWN)
    if len(intervals := _intervals(model)):
        yield Listing(
            say("Loadings of 0.3 or more, with their 95% intervals"), worded(intervals), 2, _MOST_ITEMS_SHOWN
        )
    yield Listing(say("Variance explained"), worded(model.variance_, rows=True), 2)
    if model.oblique_:
        yield Listing(say("Factor correlations"), worded(model.factor_correlations_, rows=True), 2)


def _intervals(model: FactorResults) -> pd.DataFrame:
    loadings = model.sorted_loadings(SALIENT_LOADING)
    errors = model.standard_errors_.loc[loadings.index].to_numpy()
    items, factors = np.nonzero(loadings.notna().to_numpy() & np.isfinite(errors))
    values, reach = loadings.to_numpy()[items, factors], 1.959964 * errors[items, factors]
    names = list(map(model.kept_axes().label, factors.tolist()))
    table = {"loading": values, "lower": values - reach, "upper": values + reach}
    return pd.DataFrame({"factor": pd.Series(names, dtype=object), **table}).set_axis(loadings.index[items])


def fit_parts(model: FactorResults) -> Parts:
    fit = model.statistics_
    yield say(
        "The root mean square residual is {rmsr:.3f} (empirical χ² = {chi2:,.2f}), and the fit off the "
        "diagonal is {fit:.3f}.",
        rmsr=fit["rmsr"],
        chi2=fit["empirical_chi2"],
        fit=fit["fit_off_diagonal"],
    )
    if np.isnan(fit["chi2"]) and fit["df"] > 0:
        yield say(
            "The model is not tested: an adjusted χ² takes {count} items at most.", count=MOST_TESTED_ITEMS
        )
    elif np.isnan(fit["pvalue"]):
        yield say("No degrees of freedom are left to test the model.")
    else:
        yield say(
            "{statistic} = {chi2:,.2f}, df = {df:,}, {pvalue}. TLI = {tli:.3f}, RMSEA = {rmsea:.3f} (90% "
            "interval {rmsea_lower:.3f} to {rmsea_upper:.3f}), BIC = {bic:,.1f}.",
            statistic=say("Mean-and-variance adjusted χ²")
            if model._fitted.is_adjusted
            else say("Likelihood χ²"),
            **{**fit, "pvalue": p_value(fit["pvalue"])},
        )


def scale_parts(model: FactorResults) -> Parts:
    scales, items = model.scales()
    yield Listing(
        say("Reliability of the scales"), worded(scales[["n_items", "alpha", "omega"]], rows=True), 2
    )
    if len(items):
        table = items[["factor", "item_rest_correlation", "alpha_if_dropped"]]
        table = table.assign(
            factor=pd.Series([heading(name) for name in items["factor"]], items.index, object)
        )
        yield Listing(say("Items of the scales"), worded(table), 2, _MOST_ITEMS_SHOWN)
    if items["reversed"].any():
        yield say("Reversed items: {names}.", names=listed(items.index[items["reversed"]].unique(), 40))
    if len(unplaced := model.loadings_.index.difference(items.index, sort=False)):
        yield say("In no scale, having no loading of 0.3 or more: {names}.", names=listed(unplaced))

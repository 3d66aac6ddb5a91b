"""A factor analysis in words and tables, from adequacy to scales."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from factoscope.factors.adjusted_chi_square import MOST_TESTED_ITEMS
from factoscope.factors.factor_results import FactorResults
from factoscope.messages import listed, say
from factoscope.summary import Listing, Summary, note_lines, weight_lines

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
_RULES = {
    "kaiser": say("Kaiser: above the mean eigenvalue"),
    "jolliffe": say("Jolliffe: above 0.7 times the mean"),
    "elbow": say("Cattell's elbow"),
    "broken_stick": say("Broken stick"),
    "parallel": say("Parallel analysis"),
    "parallel_reduced": say("Parallel analysis of the reduced matrix"),
    "map": say("Velicer's MAP"),
}
HEADINGS = {
    "observed": say("observed"),
    "threshold": say("chance (95%)"),
    "reduced": say("reduced matrix"),
    "reduced_threshold": say("its chance (95%)"),
    "communality": say("communality"),
    "uniqueness": say("uniqueness"),
    "complexity": say("complexity"),
    "sum_of_squares": say("sum of squares"),
    "percent": say("% of variance"),
    "cumulative": say("cumulative %"),
    "n_items": say("items"),
    "alpha": "α",
    "omega": "ω",
    "factor": say("factor"),
    "item_rest_correlation": say("r with the rest"),
    "alpha_if_dropped": say("α if dropped"),
}


def summarise(
    model: FactorResults, method: str, rotation: str, correlation: str, language: str, cutoff: float
) -> Summary:
    setting = say(
        "{n_items:,} items, {n_obs:,.0f} rows. Correlations: {correlation}. Extraction: {method}. "
        "Rotation: {rotation}.",
        n_items=len(model.loadings_),
        n_obs=model.n_obs_,
        correlation=_CORRELATIONS[correlation] if model._fitted.scorer else say("as given"),
        method=_METHODS[method],
        rotation=say("no rotation") if rotation.lower() == "none" or model.n_factors_ == 1 else rotation,
    )
    parts = [
        setting,
        *weight_lines(model.weight_kind_, model.n_obs_),
        *adequacy_parts(model),
        *count_parts(model),
        rule_listing(model._fitted.retention.by_rule, say("factors kept")),
        *loading_parts(model, cutoff),
        *fit_parts(model),
        *scale_parts(model),
        *note_lines(model.notes_),
    ]
    return Summary(say("Factor analysis"), parts, language)


def adequacy_parts(model: FactorResults) -> Parts:
    adequacy, test = model.kmo_, model.sphericity_
    yield say(
        "KMO is {kmo:.2f}: {grade}. Bartlett's sphericity test gives χ² = {statistic:,.2f}, df = {df:,}, "
        "{pvalue}: {verdict}. The determinant is {determinant:.3g}.",
        kmo=adequacy.overall,
        grade=next(grade for least, grade in _GRADES if adequacy.overall >= least),
        statistic=test.statistic,
        df=test.df,
        pvalue=_pvalue(test.pvalue),
        verdict=say("the items are correlated") if test.pvalue < 0.05 else say("the items may be unrelated"),
        determinant=adequacy.determinant,
    )
    if len(weak := adequacy.per_variable.index[adequacy.per_variable < 0.5 - 1e-12]):
        yield say("Items with a KMO under 0.5, which pruning may drop: {names}.", names=listed(weak))


def count_parts(model: FactorResults) -> Parts:
    suggested = model._fitted.recommended
    yield say(
        "Factors kept: {kept}. Recommended: {suggested}. {reason}",
        kept=model.n_factors_,
        suggested=suggested,
        reason=count_reason(model),
    )
    shown = model.parallel_analysis_.drop(columns="mean").head(max(suggested, model.n_factors_) + 2)
    yield Listing(say("Eigenvalues against chance"), _worded(shown, rows=True))


def count_reason(model: FactorResults) -> str:
    found, suggested = model._fitted.retention.count, model._fitted.recommended
    if not found:
        return say("No factor stands out from chance in parallel analysis.")
    if suggested > found:
        return say(
            "Parallel analysis finds {count} groups of items, and the general factor is one more.",
            count=found,
        )
    if suggested < found:
        return say(
            "Parallel analysis suggests {count} factors, but the items can identify only {most}.",
            count=found,
            most=suggested,
        )
    return say(
        "Parallel analysis finds that many larger than chance, in the full or the reduced matrix, and each "
        "measured by two items or more."
    )


def rule_listing(by_rule: dict[str, int], heading: str) -> Listing:
    """What each rule keeps, under its full name."""
    titles = [_RULES.get(rule) or say("{share} of the inertia", share=rule) for rule in by_rule]
    table = pd.DataFrame(list(by_rule.values()), pd.Index(titles, object), pd.Index([heading], object))
    return Listing(say("Rules"), table)


def loading_parts(model: FactorResults, cutoff: float) -> Parts:
    extras = [model.communalities_, model.uniquenesses_, model.complexity_]
    table = _worded(model.sorted_loadings(cutoff).join(pd.concat(extras, axis=1)))
    yield Listing(say("Pattern loadings") if model.oblique_ else say("Loadings"), table, 2, _MOST_ITEMS_SHOWN)
    yield Listing(say("Variance explained"), _worded(model.variance_, rows=True), 2)
    if model.oblique_:
        yield Listing(say("Factor correlations"), _worded(model.factor_correlations_, rows=True), 2)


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
            **{**fit, "pvalue": _pvalue(fit["pvalue"])},
        )


def scale_parts(model: FactorResults) -> Parts:
    scales, items = model.scales()
    yield Listing(
        say("Reliability of the scales"), _worded(scales[["n_items", "alpha", "omega"]], rows=True), 2
    )
    if len(items):
        table = items[["factor", "item_rest_correlation", "alpha_if_dropped"]]
        table = table.assign(factor=pd.Series([_word(name) for name in items["factor"]], items.index, object))
        yield Listing(say("Items of the scales"), _worded(table), 2, _MOST_ITEMS_SHOWN)
    if items["reversed"].any():
        yield say("Reversed items: {names}.", names=listed(items.index[items["reversed"]].unique(), 40))
    if len(unplaced := model.loadings_.index.difference(items.index, sort=False)):
        yield say("In no scale, having no loading of 0.3 or more: {names}.", names=listed(unplaced))


def _pvalue(value: float) -> str:
    return say("p < 0.001") if value < 0.001 else say("p = {value:.3f}", value=value)


def _word(label: str) -> str:
    return HEADINGS.get(label) or say("Factor {number}", number=label.removeprefix("Factor "))


def _worded(table: pd.DataFrame, rows: bool = False) -> pd.DataFrame:
    """With headings that translate. Only an index of objects keeps them as messages."""

    def words(labels: Any) -> pd.Index:
        return pd.Index([_word(label) for label in labels], dtype=object)

    return table.set_axis(words(table.columns), axis=1).set_axis(words(table.index) if rows else table.index)

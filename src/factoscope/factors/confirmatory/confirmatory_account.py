"""A confirmatory model in words and tables."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from factoscope.factors.confirmatory.confirmed_results import ConfirmedResults
from factoscope.messages import listed, say
from factoscope.model.account import Chart, Entry, Finding, Passage, ResultTable, Section, Shown
from factoscope.model.listings import MOST_LINES, figure_table, heading, worded
from factoscope.model.wording import in_turn, named, p_value
from factoscope.summary import Listing

ESTIMATORS = {
    "ML": say("maximum likelihood"),
    "MLR": say("maximum likelihood, with robust standard errors and a scaled χ²"),
    "WLSMV": say("weighted least squares on polychoric correlations (WLSMV)"),
}
_KINDS = {
    "loading": say("loading"),
    "factor correlation": say("factor correlation"),
    "residual correlation": say("residual correlation"),
}
_GOOD, _ACCEPTABLE = (0.95, 0.06, 0.08), (0.90, 0.08, 0.10)  # CFI, RMSEA and SRMR
_WEAK, _ALIKE, _NOTABLE_CHANGE = 0.4, 0.85, 0.2
_SHOWN_INDICES = 5


def setting(model: ConfirmedResults) -> str:
    text = say(
        "The model has {factors} factors and {items} items, and was fitted on {rows:,} rows by {estimator}.",
        factors=len(model.kept_axes()),
        items=len(model.active_columns_),
        rows=model.n_rows_,
        estimator=ESTIMATORS[model.method_],
    )
    if not model.has_gaps_:
        return text
    if model.method_ == "WLSMV":
        return in_turn(text, say("Each correlation used the rows that answered both items."))
    return in_turn(text, say("Every answer given was used (full information)."))


def confirmatory_sections(model: ConfirmedResults) -> Iterator[Section]:
    files = [
        ResultTable(name, partial(getattr, model, f"{name}_"))
        for name in (
            "parameters",
            "loadings",
            "second_order_loadings",
            "standard_errors",
            "factor_correlations",
            "reliability",
            "residuals",
            "modification_indices",
        )
    ]
    files += [
        ResultTable("statistics", partial(figure_table, model.statistics_)),
        ResultTable("correlations", lambda: model.correlation_),
    ]
    if not model.converged_:
        yield Section("loadings", files[:1], say("Loadings"))
        return
    yield Section("fit", [Passage(lambda: [_fit_table(model)]), *files], say("Fit"))
    diagram = Chart(
        "factor_diagram", say("Standardised loadings, and correlations between factors."), {"cutoff": 1e-3}
    )
    entries: list[Entry] = [diagram, Passage(partial(_estimates, model))]
    yield Section("loadings", entries, say("Loadings"))
    if len(model.modification_indices_):
        yield Section("misfit", [Passage(partial(_misfit, model))], say("Where the model strains"))


def confirmatory_findings(model: ConfirmedResults) -> Iterator[Finding]:
    # On this topic, it replaces the sentence on how many axes beat chance.
    yield Finding(setting(model), "dimensions")
    yield from (Finding(fault, "test") for fault in model.faults_)
    if not model.converged_:
        return
    verdict, is_good = _verdict(model.statistics_)
    yield Finding(verdict, "test")
    loadings = model.loadings_
    for name, line in model.reliability_.iterrows():
        if name not in loadings or not len(own := loadings[name][loadings[name] != 0].abs()):
            continue
        text: str = say(
            "The {count} items of {factor} load from {low:.2f} to {high:.2f} in size.",
            count=len(own),
            factor=named(heading(name)),
            low=own.min(),
            high=own.max(),
        )
        if pd.notna(line["composite_reliability"]):
            figures = {"omega": line["composite_reliability"], "variance": line["average_variance"]}
            text = in_turn(
                text,
                say(
                    "Its composite reliability is {omega:.2f}, and its average variance extracted "
                    "{variance:.2f}.",
                    **figures,
                ),
            )
        yield Finding(text, "factor", str(name), tuple(own.index))
    if weak := loadings.index[loadings.abs().max(axis=1) < _WEAK].tolist():
        yield Finding(
            say("These items have no loading of 0.4 or more: {names}.", names=listed(weak)),
            "factor",
            None,
            tuple(weak),
        )
    links = model.factor_correlations_.loc[loadings.columns, loadings.columns]
    for first, second in np.argwhere(np.triu(links.abs() > _ALIKE, 1)):
        names, value = links.index[[first, second]].tolist(), links.iloc[first, second]
        text = say(
            "{first} and {second} can hardly be told apart (r = {value:.2f}).",
            first=named(names[0]),
            second=named(names[1]),
            value=value,
        )
        yield Finding(text, "factor", None, tuple(names))
    if (
        not is_good
        and len(indices := model.modification_indices_)
        and abs(indices["change"].iloc[0]) >= _NOTABLE_CHANGE
    ):
        line = indices.iloc[0]
        text = say(
            "The largest strain is a {kind} that the model lacks, between {first} and {second} (modification "
            "index {index:.1f}). Add it only if theory supports it.",
            kind=_KINDS[line["kind"]],
            first=named(line["first"]),
            second=named(line["second"]),
            index=line["index"],
        )
        yield Finding(text, "fit", None, (line["first"], line["second"]))


def _verdict(fit: dict[str, float]) -> tuple[str, bool]:
    if not fit["df"] or np.isnan(fit["cfi"]):
        return say("No degrees of freedom are left to test the model.") if not fit["df"] else say(
            "The fit of this solution cannot be judged."
        ), True
    result = say(
        "χ² = {chi2:,.1f}, df = {df:,.0f}, {p}; CFI = {cfi:.3f}; RMSEA = {rmsea:.3f}, 90% interval "
        "{rmsea_lower:.3f} to {rmsea_upper:.3f}; SRMR = {srmr:.3f}",
        p=p_value(fit["pvalue"]),
        **{name: fit[name] for name in ("chi2", "df", "cfi", "rmsea", "rmsea_lower", "rmsea_upper", "srmr")},
    )
    good, acceptable = (
        fit["cfi"] >= cfi and fit["rmsea"] <= rmsea and fit["srmr"] <= srmr
        for cfi, rmsea, srmr in (_GOOD, _ACCEPTABLE)
    )
    if good:
        return say("The model fits well ({result}).", result=result), True
    if acceptable:
        return say("The model fits acceptably ({result}).", result=result), False
    if fit["pvalue"] >= 0.05:
        return say(
            "The rows cannot settle whether the model fits well enough ({result}).", result=result
        ), True
    return say("The model fits poorly ({result}).", result=result), False


def _fit_table(model: ConfirmedResults) -> Listing:
    names = ["chi2", "df", "pvalue", "cfi", "tli", "rmsea", "rmsea_lower", "rmsea_upper", "srmr"]
    table = pd.DataFrame(model.statistics_, [model.method_])[names].astype({"df": int})
    return Listing(say("Fit indices"), worded(table))


def _estimates(model: ConfirmedResults) -> Iterator[Shown]:
    parameters = model.parameters_.rename(
        columns={
            "standardized": "estimate",
            "standardized_error": "std_error",
            "estimate": "",
            "std_error": "",
        }
    )
    shown = ["estimate", "std_error", "lower", "upper", "pvalue"]
    loadings = parameters[parameters["kind"] == "loading"]
    table = (
        loadings[["second", *shown]]
        .rename(columns={"second": "factor"})
        .set_axis(pd.Index(loadings["first"], object))
    )
    yield Listing(say("Standardised loadings, with their 95% intervals"), worded(table), 2, MOST_LINES)
    if len(links := parameters[parameters["kind"].isin(list(_KINDS)[1:])]):
        pairs = [f"{first} – {second}" for first, second in zip(links["first"], links["second"], strict=True)]
        yield Listing(
            say("Correlations between factors, and between residuals"),
            worded(links[shown].set_axis(pairs)),
            2,
            MOST_LINES,
        )
    yield Listing(say("Reliability of the factors"), worded(model.reliability_), 2, MOST_LINES)


def _misfit(model: ConfirmedResults) -> Iterator[Shown]:
    top = model.modification_indices_.head(_SHOWN_INDICES)
    pairs = [f"{first} – {second}" for first, second in zip(top["first"], top["second"], strict=True)]
    table = top[["kind", "index", "change"]].assign(
        kind=pd.Series([_KINDS[kind] for kind in top["kind"]], top.index, object)
    )
    yield Listing(say("The largest modification indices"), worded(table.set_axis(pairs)), 2)
    residuals = model.residuals_.abs()
    first, second = np.unravel_index(residuals.to_numpy().argmax(), residuals.shape)
    yield say(
        "The largest residual correlation is {value:.2f}, between {first} and {second}.",
        value=model.residuals_.iloc[first, second],
        first=named(residuals.index[first]),
        second=named(residuals.index[second]),
    )

"""What a factor analysis found, in sentences."""

from collections.abc import Iterator

import pandas as pd

from factoscope.factors.factor_account import adequacy_parts, count_sentence
from factoscope.factors.factor_results import FactorResults
from factoscope.messages import say
from factoscope.model.account import Finding
from factoscope.model.wording import in_turn, joined, named

_ITEMS_TOLD = 40
_CLOSE, _POOR = 0.05, 0.08  # Browne and Cudeck's bounds on RMSEA


def factor_findings(model: FactorResults) -> Iterator[Finding]:
    yield from (Finding(sentence, "adequacy") for sentence in adequacy_parts(model))
    share = say(
        "The factors kept hold {share:.1%} of the variance.",
        share=model.variance_["cumulative"].iloc[-1] / 100,
    )
    yield Finding(in_turn(count_sentence(model), share), "dimensions")
    if model.chance().recommendation.count:
        yield from _factors(model)
        yield from _fit(model.statistics_)


def _factors(model: FactorResults) -> Iterator[Finding]:
    loadings, scales, axes = model.loadings_, model.scales_, model.kept_axes()
    for position, name in enumerate(axes.names()):
        scale, factor = scales.iloc[position], axes.label(position)
        own = loadings.iloc[loadings.index.isin(scale["items"]), position].sort_values(
            key=abs, ascending=False
        )
        if not len(own):
            yield Finding(say("{factor} is the main factor of no item.", factor=factor), "factor", name)
            continue
        items = [
            say("{name} ({value:.2f}, reversed)", name=named(item), value=value)
            if item in scale["reversed"]
            else say("{name} ({value:.2f})", name=named(item), value=value)
            for item, value in own.head(_ITEMS_TOLD).items()
        ]
        if len(own) > _ITEMS_TOLD:
            items.append(say("{count:,} more", count=len(own) - _ITEMS_TOLD))
        text: str = say("{factor} is marked by {items}.", factor=factor, items=joined(items))
        if pd.notna(alpha := scale["alpha"]):
            text = in_turn(
                text,
                say("As a scale, these {count} items have α = {alpha:.2f}.", count=len(own), alpha=alpha),
            )
        yield Finding(text, "factor", name, tuple(own.index))


def _fit(statistics: dict[str, float]) -> Iterator[Finding]:
    if pd.isna(statistics["rmsea"]):
        return
    result = say(
        "RMSEA = {rmsea:.3f}, 90% interval {rmsea_lower:.3f} to {rmsea_upper:.3f}",
        **{name: statistics[name] for name in ("rmsea", "rmsea_lower", "rmsea_upper")},
    )
    if statistics["rmsea_lower"] > _POOR:
        text = say("The model fits poorly ({result}): more factors may be needed.", result=result)
    elif statistics["rmsea_upper"] > _POOR:
        text = say("The rows cannot settle whether the model fits well enough ({result}).", result=result)
    elif statistics["rmsea"] > _CLOSE:
        text = say("The model fits acceptably ({result}).", result=result)
    else:
        text = say("The model fits closely ({result}).", result=result)
    yield Finding(text, "fit")

"""What a factor analysis found, in plain sentences."""

from collections.abc import Iterator

import pandas as pd

from factoscope.factors import factor_account
from factoscope.messages import say
from factoscope.plot.map_contents import axis_label
from factoscope.report.evidence import Evidence
from factoscope.report.wording import joined, named


def factor_topics(evidence: Evidence) -> list[tuple[str, Iterator[str]]]:
    adequacy = (part for part in factor_account.adequacy_parts(evidence.model) if isinstance(part, str))
    return [
        (say("Adequacy"), adequacy),
        (say("Dimensions"), _factor_count(evidence)),
        (say("Factors"), _factors(evidence)),
    ]


def _factor_count(evidence: Evidence) -> Iterator[str]:
    model = evidence.model
    yield say(
        "Factors kept: {count}, with {share:.1%} of the variance.",
        count=model.n_factors_,
        share=model.variance_["cumulative"].iloc[-1] / 100,
    )
    choice = evidence.choice
    yield say("Recommended: {count}. {reason}", count=choice.recommended, reason=choice.reason)


def _factors(evidence: Evidence) -> Iterator[str]:
    model = evidence.model
    loadings, scales = model.loadings_, model.scales_
    for position in range(model.n_factors_ if evidence.choice.recommended else 0):
        scale, factor = scales.iloc[position], axis_label(model, position)
        own = loadings.iloc[loadings.index.isin(scale["items"]), position].sort_values(
            key=abs, ascending=False
        )
        if not len(own):
            yield say("{factor} is the main factor of no item.", factor=factor)
            continue
        items = joined(
            say("{name} ({value:.2f})", name=named(name), value=value) for name, value in own.head(6).items()
        )
        if pd.notna(alpha := scale["alpha"]):
            yield say(
                "{factor} is marked by {items}. As a scale, its items have α = {alpha:.2f}.",
                factor=factor,
                items=items,
                alpha=alpha,
            )
        else:
            yield say("{factor} is marked by {items}.", factor=factor, items=items)

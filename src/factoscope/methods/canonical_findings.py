"""What a redundancy analysis or a canonical CA says of its constraints."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from factoscope.aliases import Label
from factoscope.messages import listed, say
from factoscope.model.account import Finding
from factoscope.model.clouds import Cloud
from factoscope.model.wording import joined, named

_NAMES_TOLD = 4
_MARKING = 0.5  # a correlation


def explained_share(
    partition: pd.DataFrame, adjusted: float, constraints: Sequence[Label], conditions: Sequence[Label]
) -> Iterator[Finding]:
    shares, degrees = partition["percent"] / 100, partition["df"]
    if conditions:
        text = say(
            "The conditions ({names}) account for {share:.1%} of the inertia, which is set aside.",
            names=listed(conditions),
            share=shares["conditions"],
        )
        yield Finding(text, "test", None, tuple(conditions))
    if constraints:
        text = say(
            "The constraints ({names}) explain {share:.1%} of the inertia, where random ones would explain "
            "about {chance:.1%}. Adjusted for their number, they explain {adjusted:.1%}.",
            names=listed(constraints),
            share=shares["constraints"],
            chance=(1 - shares["conditions"])
            * degrees["constraints"]
            / degrees[["constraints", "residual"]].sum(),
            adjusted=max(adjusted, 0),
        )
        yield Finding(text, "test", None, tuple(constraints))


def constraint_findings(constraints: Cloud, n_axes: int) -> Iterator[Finding]:
    for position, axis in enumerate(constraints.axes.names()[:n_axes]):
        links = constraints.points.coordinates[:, position]
        if marked := [at for at in np.argsort(-np.abs(links))[:_NAMES_TOLD] if abs(links[at]) >= _MARKING]:
            names = constraints.index[marked].tolist()
            phrases = (
                say("{name} (r = {value:.2f})", name=named(name), value=links[at])
                for name, at in zip(names, marked, strict=True)
            )
            text = say(
                "{axis} follows {names}.", axis=constraints.axes.title(position), names=joined(phrases)
            )
            yield Finding(text, "classes", axis, tuple(names))

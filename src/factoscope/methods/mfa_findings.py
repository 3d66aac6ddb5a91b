"""What a multiple factor analysis says: which groups build each axis, and how far they agree."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from factoscope.messages import say
from factoscope.model.account import Finding
from factoscope.model.clouds import Cloud
from factoscope.model.wording import joined, quoted

_GROUPS_TOLD = 6
_MAIN = 0.5  # of the largest contribution


def group_findings(groups: Cloud, n_axes: int) -> Iterator[Finding]:
    for position, axis in enumerate(groups.axes.names()[: n_axes if len(groups) > 1 else 0]):
        shares = groups.contributions.iloc[:, position].sort_values(ascending=False, kind="stable") / 100
        main = shares[shares >= _MAIN * shares.iloc[0]].head(_GROUPS_TOLD)
        names = joined(
            say("{name} ({share:.0%})", name=quoted(name), share=part) for name, part in main.items()
        )
        fields = {"axis": groups.axes.label(position), "groups": names}
        if len(main) == len(groups):
            text = say("Every group helps to build {axis}: {groups}.", **fields)
        else:
            text = say("The largest contributions to {axis} come from {groups}.", **fields)
        yield Finding(text, "groups", axis, tuple(main.index))


def agreement(rv: pd.DataFrame) -> Iterator[Finding]:
    """From the RV coefficients of the active groups."""
    first, second = np.triu_indices(len(rv), 1)
    if not len(values := rv.to_numpy()[first, second]):
        return
    most, least = (rv.index[[first[at], second[at]]].tolist() for at in (values.argmax(), values.argmin()))
    if len(values) == 1:
        text = say(
            "{groups} agree to an RV of {rv:.2f}, where 0 means unrelated and 1 the same map of the rows.",
            groups=joined(map(quoted, most)),
            rv=values[0],
        )
    else:
        text = say(
            "{most} agree most (RV = {high:.2f}), and {least} least (RV = {low:.2f}), where 0 means "
            "unrelated and 1 the same map of the rows.",
            most=joined(map(quoted, most)),
            high=values.max(),
            least=joined(map(quoted, least)),
            low=values.min(),
        )
    yield Finding(text, "agreement", None, tuple(dict.fromkeys([*most, *least])))

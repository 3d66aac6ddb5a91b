"""Sentences for methods whose axes set classes of rows apart."""

from collections.abc import Iterator

import numpy as np

from factoscope.aliases import Label
from factoscope.messages import say
from factoscope.model.account import Finding
from factoscope.model.clouds import CategoryCloud
from factoscope.model.wording import joined, named, quoted

_CLASSES_TOLD = 4
_MARKING = 0.25  # of the distance of the farthest class on the same side


def share_between(variable: Label, n_classes: int, share: float, n_obs: float) -> Finding:
    text = say(
        "The {count} classes of {name} account for {share:.1%} of the inertia, where classes drawn at "
        "random would for about {chance:.1%}.",
        count=n_classes,
        name=named(variable),
        share=share,
        chance=(n_classes - 1) / (n_obs - 1),
    )
    return Finding(text, "test", None, (variable,))


def separated_classes(classes: CategoryCloud, n_axes: int) -> Iterator[Finding]:
    """For each of the first axes, the classes at its two ends."""
    levels = classes.index.get_level_values(1).tolist()
    for position, name in enumerate(classes.axes.names()[:n_axes]):
        means = classes.levels.means[:, position]
        high, low = (
            [levels[at] for at in np.argsort(-side)[:_CLASSES_TOLD] if side[at] >= _MARKING * side.max()]
            for side in (means, -means)
        )
        text = say(
            "{axis} separates {positive}, on its positive side, from {negative}.",
            axis=classes.axes.title(position),
            positive=joined(map(quoted, high)),
            negative=joined(map(quoted, low)),
        )
        yield Finding(text, "classes", name, (*high, *low))

"""Sentences for methods whose axes set classes of rows apart."""

from collections.abc import Iterator, Sequence

import numpy as np

from factoscope.aliases import Label
from factoscope.messages import say
from factoscope.model.account import Finding
from factoscope.model.clouds import CategoryCloud
from factoscope.model.wording import joined, named, quoted

_CLASSES_TOLD = 4
_MARKING = 0.25  # of the distance of the farthest class on the same side
_NOTABLE = 0.25  # of an axis's variance, for the square of the farthest class's mean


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


def separated_classes(classes: CategoryCloud, n_axes: int, variables: Sequence[Label]) -> Iterator[Finding]:
    """For each of the first axes, the classes of these variables at its two ends."""
    chosen = classes.index.get_level_values(0).isin(variables)
    keys = classes.index[chosen].tolist()

    def spelled(own: list[tuple[Label, Label]]) -> str:
        return joined(quoted(*key) if len(variables) > 1 else quoted(key[1]) for key in own)

    for position, name in enumerate(classes.axes.names()[: n_axes * bool(keys)]):
        means = classes.levels.means[chosen, position]
        high, low = (
            [keys[at] for at in np.argsort(-side)[:_CLASSES_TOLD] if side[at] >= _MARKING * side.max()]
            for side in (means, -means)
        )
        if not (high and low) or np.abs(means).max() ** 2 < _NOTABLE * classes.axes.eigenvalues[position]:
            continue
        text = say(
            "{axis} separates {positive}, on its positive side, from {negative}.",
            axis=classes.axes.title(position),
            positive=spelled(high),
            negative=spelled(low),
        )
        yield Finding(text, "classes", name, tuple(level for _, level in (*high, *low)))

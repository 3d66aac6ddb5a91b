"""The direction and the name of an axis are the user's to choose."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar, cast

import numpy as np

from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.model.interface import Model, require_model

M = TypeVar("M", bound=Model)


def flip(model: M, axes: int | Iterable[int]) -> M:
    """A new model with these axes reversed, in every table, figure and sentence. Axes count from 1.

    >>> import factoscope as fs
    >>> pca = fs.PCA().fit([[1, 2], [2, 3], [4, 4]])
    >>> pca.transform([[4, 4]])[0, 0].round(2), fs.flip(pca, 1).transform([[4, 4]])[0, 0].round(2)
    (np.float64(1.81), np.float64(-1.81))
    """
    whole = require_model(model, "flip")
    kept = whole.ordination().kept_axes()
    signs = np.ones(len(kept))
    signs[kept.positions(axes)] = -1
    return cast("M", whole.reoriented(signs, kept.given))


def name_axes(model: M, names: Sequence[str] | Mapping[int, str]) -> M:
    """A new model whose axes or factors go by these names: a list from the first, or `{number: name}`.

    >>> import factoscope as fs
    >>> pca = fs.name_axes(fs.PCA().fit([[1, 2], [2, 3], [4, 4]]), ["size"])
    >>> pca.rows_.coordinates.columns.tolist()
    ['size', 'Dim 2']
    """
    whole = require_model(model, "name_axes")
    kept = whole.ordination().kept_axes()
    numbered = (
        names
        if isinstance(names, Mapping)
        else dict(enumerate([names] if isinstance(names, str) else names, 1))
    )
    given = [*kept.given, *[""] * (len(kept) - len(kept.given))]
    for position, name in zip(kept.positions(numbered), numbered.values(), strict=True):
        if not isinstance(name, str):
            raise DataError(say("The name of an axis must be text, not {name!r}.", name=name))
        given[position] = name
    named = whole.reoriented(np.ones(len(kept)), given)
    if (every := named.ordination().kept_axes().names(len(whole.ordination().eigenvalues_))).has_duplicates:
        raise DataError(
            say(
                "Two axes would be called {every!r}. Give each its own name.",
                every=every[every.duplicated()][0],
            )
        )
    return cast("M", named)

"""Which axes deserve a sentence. Beating chance and describing the table well are two questions."""

import numpy as np

from factoscope.model.ordination import Ordination

FEW_ROWS = 20  # under this, only the very strongest structure could be told from chance
_MOST_DESCRIBED, _MOST_FOR_DESCRIPTION = 5, 4
_ENOUGH = 0.8
_LEAST_SIZE_LINK = 0.3
_TIE = 4.9  # over √n, the log ratio that two sample eigenvalues of one true value pass one time in twenty


def has_few_rows(model: Ordination) -> bool:
    counted = model.row_count()
    return counted is not None and counted.size < FEW_ROWS


def has_size_axis(model: Ordination) -> bool:
    """Whether three columns or more, and all of them, go the same way along the first axis."""
    clouds, spread = model.clouds(), model.row_spread()
    columns = clouds.get("columns")
    if spread is None or "categories" in clouds or not columns or columns.kind != "variables":
        return False
    links = columns.points.correlations()[:, :1]
    return links.size >= 3 and bool((links >= _LEAST_SIZE_LINK).all() or (links <= -_LEAST_SIZE_LINK).all())


def described_count(model: Ordination) -> int:
    """Those that beat chance, and a few more where they complete the picture. Noise gets none."""
    chance, kept = model.chance(), len(model.kept_axes())
    real, values, few = chance.recommendation.count, chance.scree.values, has_few_rows(model)
    if not kept or not (real or few):
        return 0
    if model.row_spread() is None or model.row_kind != "observations":
        return min(max(real, 2 * few), kept, _MOST_DESCRIBED)
    # Size takes most of the inertia, and would hide the shape that is left.
    start = int(has_size_axis(model))
    shares = np.cumsum(values[start:]) / max(chance.scree.total - values[:start].sum(), 1e-300)
    enough = start + int(np.searchsorted(shares, _ENOUGH)) + 1
    if enough > _MOST_FOR_DESCRIPTION or (enough >= len(values) and not few):
        distinct = np.log(values[:-1] / values[1:]) > _TIE / np.sqrt(model.n_obs_)
        enough = min(enough, real + int(np.argmin(np.append(distinct[real:], False))))
    return min(max(real, enough, 2 * few), kept, _MOST_DESCRIBED)

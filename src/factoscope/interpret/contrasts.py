"""From crossed sums to the lines of a description: each group against all the rows, or links to a number."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc

from factoscope.aliases import Label
from factoscope.core.types import EPSILON, Floats
from factoscope.interpret.long_tables import Lines, lines
from factoscope.interpret.significance import count_v_test, explained_p, normal_p
from factoscope.tables.frames import Levels


def groups_by_numbers(names: list[Label], powers: Floats, shift: Floats) -> Lines:
    counts, size = powers[0], powers[0].sum(axis=0)
    means, variances = _mean_and_variance(powers)
    mean, variance = _mean_and_variance(powers.sum(axis=1))
    variance = _unless_constant(variance, mean + shift)
    effect = np.where(counts < size, (means - mean) / np.sqrt(variance), np.nan)
    v_test = effect * np.sqrt(counts * (size - 1) / (size - counts))
    eta2 = np.nansum(counts * effect**2, axis=0) / size
    return lines(
        len(counts),
        names,
        None,
        kind="numeric",
        effect_size=effect,
        v_test=v_test,
        p_value=normal_p(v_test),
        count=counts,
        mean=means + shift,
        overall_mean=mean + shift,
        std=np.sqrt(variances),
        overall_std=np.sqrt(variance),
        eta2=eta2,
        variable_p_value=explained_p(eta2, size, np.count_nonzero(counts, axis=0)),
    )


def groups_by_levels(name: Label, levels: Levels, counts: Floats) -> Lines:
    """`counts` is group × level."""
    in_group, in_level, size = counts.sum(axis=1, keepdims=True), counts.sum(axis=0), float(counts.sum())
    share, overall = counts / in_group, in_level / size
    chi2 = np.nansum((share - overall) ** 2 / overall * in_group)
    degrees = np.count_nonzero(in_group) - 1, np.count_nonzero(in_level) - 1
    v_test = count_v_test(counts, in_group, in_level, size)
    return lines(
        len(counts),
        [name] * len(levels),
        levels,
        kind="category",
        effect_size=np.where(
            np.isfinite(v_test), (share - overall) / np.sqrt(overall * (1 - overall)), np.nan
        ),
        v_test=v_test,
        p_value=normal_p(v_test),
        count=counts,
        mean=share,
        overall_mean=overall,
        share_of_level=counts / in_level,
        cramers_v=np.sqrt(chi2 / size / min(degrees)),
        variable_p_value=chdtrc(degrees[0] * degrees[1], chi2),
    )


def target_by_numbers(names: list[Label], powers: Floats, shift: Floats) -> Lines:
    size = powers[0, 0]
    mean, variance = _mean_and_variance(powers[:, 0])
    target_mean, target_variance = _mean_and_variance(powers[0])
    covariance = powers[1, 1] / size - mean * target_mean
    correlation = covariance / np.sqrt(_unless_constant(variance, mean + shift) * target_variance)
    return lines(1, names, None, kind="numeric", **_correlated(correlation, size), count=size)


def target_by_levels(name: Label, levels: Levels, sums: Floats, shift: float) -> Iterator[Lines]:
    """`sums` is power × level."""
    counts, size = sums[0], sums[0].sum()
    means, _ = _mean_and_variance(sums)
    mean, variance = _mean_and_variance(sums.sum(axis=1))
    if (n_levels := np.count_nonzero(counts)) < 2:
        return
    eta2 = np.nansum(counts * (means - mean) ** 2) / size / variance
    yield lines(
        1,
        [name],
        None,
        kind="categorical",
        effect_size=np.sqrt(eta2),
        p_value=explained_p(eta2, size, n_levels),
        eta2=eta2,
        count=size,
    )
    yield lines(
        1,
        [name] * len(levels),
        levels,
        kind="category",
        **_correlated((means - mean) * np.sqrt(counts / (size - counts) / variance), size),
        count=counts,
        mean=means + shift,
        overall_mean=mean + shift,
        estimate=means - np.nanmean(means),
    )


def _correlated(correlation: Floats, size: Floats) -> dict[str, Floats]:
    correlation = correlation.clip(-1, 1)
    return {
        "effect_size": correlation,
        "correlation": correlation,
        "eta2": correlation**2,
        "v_test": correlation * np.sqrt(size - 1),
        "p_value": explained_p(correlation**2, size),
    }


def _mean_and_variance(powers: Floats) -> tuple[Floats, Floats]:
    mean = powers[1] / powers[0]
    return mean, np.maximum(powers[2] / powers[0] - mean**2, 0)


def _unless_constant(variance: Floats, mean: Floats) -> Floats:
    return np.where(np.sqrt(variance) > 4 * EPSILON * np.abs(mean), variance, np.nan)

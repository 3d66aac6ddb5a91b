"""Whether clusters are separate groups, slices of a continuum or slices of noise, and the words for it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from factoscope.clusters.partition import Partition
from factoscope.messages import listed, say
from factoscope.model.ordination import Ordination

Structure = Literal["separate", "continuum", "none"]


@dataclass(frozen=True)
class Verdict:
    """`remark` says why the clusters are only slices, and `limits` what else a reader must know."""

    is_real: bool
    p_value: float
    remark: str | None = None
    has_trend: bool | None = None  # whether some axis is real; None if untested, as in files of version 1
    limits: tuple[str, ...] = ()

    @property
    def structure(self) -> Structure:
        if self.is_real:
            # A file of version 1 calls clusters real even where its remark says that no gap parts them.
            return "continuum" if self.remark else "separate"
        return "continuum" if self.has_trend else "none"

    @property
    def notes(self) -> tuple[str, ...]:
        return (self.remark, *self.limits) if self.remark else self.limits

    def sentences(self, count: int, between_share: float) -> list[str]:
        if count == 1:
            return [say("A single cluster was asked for.")]
        if self.structure != "separate":
            return list(self.notes)
        found = say(
            "The rows fall into separate groups, and thin out between them. The {count} clusters account "
            "for {share:.0%} of the kept axes' inertia.",
            count=count,
            share=between_share,
        )
        return [found, *self.limits]


def judge(analysis: Ordination, found: Partition) -> Verdict:
    count, apart = len(found.centers), found.separation
    if count == 1:
        return Verdict(False, np.nan)
    bound = say(
        "The search stopped at its upper bound, max_clusters={count}: a higher one may give another count.",
        count=len(found.pieces),
    )
    limits = (bound,) if found.is_at_bound else ()
    is_parted, has_trend = apart.n_groups > 1, analysis.chance().recommendation.count > 0
    # Small counts put profiles in lumps even when they are drawn at random.
    if is_parted and (has_trend or analysis.row_kind != "profiles"):
        return Verdict(True, apart.p_value, None, has_trend, (*_exceptions(found), *limits))
    if has_trend:
        remark = say(
            "The rows form a continuum: they differ along real axes, but no clear gap parts them. The "
            "{count} clusters are slices of it, whose borders are a convenience.",
            count=count,
        )
    else:
        remark = say(
            "No evidence of real clusters: no clear gap parts the rows, and no axis is larger than chance "
            "would give. The {count} clusters are arbitrary slices, however small the p-values that "
            "describe them.",
            count=count,
        )
    return Verdict(False, np.nan if is_parted else apart.p_value, remark, has_trend, limits)


def _exceptions(found: Partition) -> list[str]:
    """The clusters that are no group of their own, as a count that the user gave can make."""
    apart = found.separation
    if len(found.centers) == apart.n_groups:
        return []
    groups = apart.groups()
    sentences: list[str] = []
    for group in range(apart.n_groups):
        if len(numbers := np.sort(found.owners[(groups == group) & ~apart.strays]) + 1) > 1:
            sentences.append(
                say("Clusters {numbers} touch: no clear gap parts them.", numbers=listed(numbers))
            )
    if apart.strays.any():
        numbers = np.sort(found.owners[apart.strays]) + 1
        sentences.append(say("Clusters too small to be groups: {numbers}.", numbers=listed(numbers)))
    return sentences

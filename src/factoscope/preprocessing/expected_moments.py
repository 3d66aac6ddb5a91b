"""From a table whose numbers have gaps to its expected moments: `Gappy`, then `Modelled`, then `Expected`."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from factoscope.core.calibration import MOST_PREDICTORS, Calibration, regression_sums
from factoscope.core.em import MOST_EM_STEPS, Estimate, added, fit_factor_law, fit_full_law
from factoscope.core.moments import Crossing, Moments, summarise
from factoscope.core.normal_law import FullLaw, Holes, Law, Unseen
from factoscope.core.numbers import ALL, Array
from factoscope.core.products import project
from factoscope.core.shrinkage import Shape
from factoscope.core.table import Table
from factoscope.core.triplet import Triplet
from factoscope.core.types import Floats, Integers
from factoscope.messages import listed, say
from factoscope.preprocessing.imputation import RETAINED_CELLS, incomplete_rows, summarise_complete
from factoscope.tables.layout import Layout
from factoscope.tables.sources import InMemory, Source


@dataclass(frozen=True)
class Gappy:
    """Tables in the final layout, with gaps among their numbers alone."""

    layout: Layout
    tables: Source[Table]
    filled: Moments  # means and variances, with the gaps at the observed means
    counts: Integers  # each number's gaps
    observed: Floats  # each number's share of the weight that is not a gap

    @property
    def has_active_gaps(self) -> bool:
        return bool(self.counts[: len(self.layout.numeric)].any())

    @property
    def shape(self) -> Shape:
        return shape_of(self.layout, self.filled.size)

    @property
    def has_full_law(self) -> bool:
        return self.shape.suits_full_law(
            self.observed[: len(self.layout.numeric)].mean() if self.has_active_gaps else 1
        )


@dataclass(frozen=True)
class Modelled:
    gappy: Gappy
    estimate: Estimate

    def reweighted(self, weights: Floats | None) -> "Modelled":
        """The same table in memory under other weights, with a law of the same form fitted again."""
        table = self.gappy.tables.whole
        assert table is not None
        return fit_law(replace(self.gappy, tables=InMemory(replace(table, weights=weights))), self.estimate)


@dataclass(frozen=True)
class Expected:
    """`moments` includes the `unseen` part, which the `table` of conditional means lacks."""

    moments: Moments
    unseen: Unseen
    table: Table | None


def shape_of(layout: Layout, size: float) -> Shape:
    """Of the active columns."""
    return Shape(len(layout.numeric), len(layout.active), layout.dimension, size)


def fit_law(gappy: Gappy, start: Estimate | None = None) -> Modelled:
    """Supplementary columns take no part, so that they cannot change the axes."""
    shape, split = gappy.shape, len(gappy.layout.numeric)
    tables = gappy.tables.map(gappy.layout.active_part)
    opened = partial(Holes.of, gappy.filled.mean[:split])
    if not gappy.has_full_law:
        filled, observed = gappy.filled.select(gappy.layout.active), gappy.observed[:split]
        return Modelled(gappy, fit_factor_law(shape, filled, observed, tables.map(opened), start))
    others = tables.map(incomplete_rows).map(opened)
    if gappy.counts[:split].sum() * shape.width < RETAINED_CELLS:
        others = others.retained()
    return Modelled(
        gappy, fit_full_law(shape, tables.fold(summarise_complete, Moments.merged), others, start)
    )


def expect(modelled: Modelled, crossing: Crossing) -> Expected:
    """The covariances of the conditional means, plus the mean conditional covariances."""
    gappy, law = modelled.gappy, modelled.estimate.law
    layout, extra = gappy.layout, gappy.layout.spans[1]
    blocks = gappy.tables.map(partial(_fill, layout, law))
    scoring = modelled.estimate.directions[:, :MOST_PREDICTORS] / law.spread[:, None]
    origin, calibration = gappy.filled.mean[extra], None
    if len(extra):
        sums = blocks.fold(partial(_regression_sums, law, scoring, origin), added)
        calibration = Calibration.of(sums, gappy.filled.size)
        blocks = blocks.map(partial(_with_stand_ins, law, scoring, origin, calibration))
    moments, totals = blocks.fold(partial(_summarise, crossing), added)
    unseen = law.unseen(totals, moments.weight)
    moments = _with_unseen(moments, unseen)
    if calibration is not None:
        moments = _calibrated(moments, extra, calibration, unseen, scoring)
    moments = replace(
        moments, observed=gappy.observed, gain=modelled.estimate.gain if gappy.has_active_gaps else 1.0
    )
    return Expected(moments, unseen, None if blocks.whole is None else blocks.whole.table)


def expectation_notes(modelled: Modelled) -> list[str]:
    gappy, estimate, notes = modelled.gappy, modelled.estimate, list[str]()
    names, split = gappy.layout.names(gappy.layout.numbers), len(gappy.layout.numeric)

    def counted(columns: slice) -> str:
        return listed(
            f"{name} ({n})" for name, n in zip(names[columns], gappy.counts[columns], strict=True) if n
        )

    if gappy.has_active_gaps:
        if estimate.shrinkage == 1 or not isinstance(estimate.law, FullLaw):
            how = say("a normal model with common factors ({rank})", rank=estimate.rank)
        elif estimate.shrinkage < 0.01:
            how = say("a normal model")
        else:
            how = say("a regularised normal model")
        notes.append(
            say(
                "Missing values were imputed by their conditional means under {how}, fitted by EM: "
                "{count:,} in all, in {names}. The axes come from the expected covariances, which allow for "
                "the doubt about these values.",
                how=how,
                count=int(gappy.counts[:split].sum()),
                names=counted(slice(split)),
            )
        )
        if not estimate.converged:
            notes.append(say("The imputation had not converged after {steps} steps.", steps=MOST_EM_STEPS))
    if gappy.counts[split:].any():
        notes.append(
            say(
                "Missing values of supplementary columns were allowed for by regression on the active "
                "columns in: {names}.",
                names=counted(slice(split, None)),
            )
        )
    return notes


@dataclass(frozen=True)
class _Block:
    table: Table  # every column
    modelled: Table  # those of the law, filled
    sums: Floats  # what the law gave as it filled them

    @property
    def extras(self) -> Floats:
        return np.asarray(self.table.numbers.read(ALL, slice(self.modelled.n_numbers, None)), float)

    def with_numbers(self, extras: Floats) -> "_Block":
        numbers = Array(np.hstack([self.modelled.numbers.read(ALL, ALL), extras]))
        return replace(self, table=replace(self.table, numbers=numbers))

    def scores(self, law: Law, scoring: Floats) -> Floats:
        return project(self.modelled, Triplet(law.center, law.spread**2, law.spread, law.spread), scoring)


def _fill(layout: Layout, law: Law, table: Table) -> _Block:
    holes = Holes.of(law.center, layout.active_part(table))
    sums = law.fill(holes)
    return _Block(
        table if len(layout.extra_numeric) else replace(table, numbers=holes.table.numbers), holes.table, sums
    )


def _regression_sums(law: Law, scoring: Floats, origin: Floats, block: _Block) -> tuple[Floats, ...]:
    weights = np.ones(block.table.n_rows) if block.table.weights is None else block.table.weights
    return regression_sums(block.scores(law, scoring), block.extras - origin, weights)


def _with_stand_ins(
    law: Law, scoring: Floats, origin: Floats, calibration: Calibration, block: _Block
) -> _Block:
    return block.with_numbers(
        origin + calibration.stand_ins(block.scores(law, scoring), block.extras - origin)
    )


def _summarise(crossing: Crossing, block: _Block) -> tuple[Moments, Floats]:
    return summarise(block.table, crossing), block.sums


def _with_unseen(moments: Moments, unseen: Unseen) -> Moments:
    split, variance, covariance = len(unseen.own), moments.variance.copy(), moments.covariance.copy()
    variance[:split] += unseen.variance
    if split and moments.crosses(np.arange(split)):
        covariance[:split, :split] += unseen.matrix()
    return replace(moments, variance=variance, covariance=covariance)


def _calibrated(
    moments: Moments, extra: Integers, calibration: Calibration, unseen: Unseen, scoring: Floats
) -> Moments:
    """A supplementary number also varies with the unseen part of the columns that predict it."""
    split, variance, covariance = len(unseen.own), moments.variance.copy(), moments.covariance.copy()
    lacking = unseen.times(scoring[:split] @ calibration.coefficients[:, 1:].T)
    variance[extra] = calibration.among(np.diag(variance[extra])).diagonal()
    if moments.crosses(np.arange(split)):
        covariance[:split, extra] += lacking
    if moments.crosses(extra):
        rows = np.searchsorted(moments.crossed, extra)
        covariance[rows, :split] += lacking.T
        covariance[np.ix_(rows, extra)] = calibration.among(covariance[np.ix_(rows, extra)])
    return replace(moments, variance=variance, covariance=covariance)

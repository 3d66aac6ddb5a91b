"""One group's confirmatory analysis, from a table or a matrix to its results."""

from dataclasses import replace
from functools import partial

import numpy as np

from factoscope.aliases import Weights
from factoscope.core.threads import single_threaded_blas
from factoscope.core.types import Floats
from factoscope.errors import DataError
from factoscope.factors.answer_sheet import AnswerSheet, named_items
from factoscope.factors.confirmatory.composite_reliability import composite_reliability
from factoscope.factors.confirmatory.confirmation import Confirmation
from factoscope.factors.confirmatory.diagnosis import diagnose, normality_notes
from factoscope.factors.confirmatory.estimation import Estimate, Groups
from factoscope.factors.confirmatory.identification import require_identified
from factoscope.factors.confirmatory.least_squares import OrdinalSample
from factoscope.factors.confirmatory.likelihood import NormalSample
from factoscope.factors.confirmatory.modification import modification_indices
from factoscope.factors.confirmatory.ordinal_scores import OrdinalScorer
from factoscope.factors.confirmatory.parameters import Parameters
from factoscope.factors.confirmatory.path_model import Role
from factoscope.factors.confirmatory.samples import (
    Estimation,
    Surveyed,
    answer_levels,
    normal_sample,
    ordinal_sample,
    require_robust_size,
    require_size,
)
from factoscope.factors.confirmatory.specification import Specification
from factoscope.factors.confirmatory.standardization import facing_keys, standard_errors, standardize
from factoscope.factors.correlations import ItemCorrelation, factorable, only_items
from factoscope.factors.items import Items
from factoscope.factors.matrices import unit_diagonal
from factoscope.factors.pair_counts import tested_count
from factoscope.factors.scores import Scorer
from factoscope.messages import say
from factoscope.tables.correlation import Correlation
from factoscope.tables.opening import open_source
from factoscope.tables.sources import Input


@single_threaded_blas()
def confirm_table(specification: Specification, source: Input, estimation: Estimation) -> Confirmation:
    is_ordinal = estimation.is_ordinal
    require_size(len(specification.items), is_ordinal)
    items = named_items(source, specification.items)
    table = Surveyed.of(source, items, estimation.missing)
    sums, rows, notes, levels = table.answers.sums, table.rows, list(table.notes), None
    method, center, deviation = estimation.method(rows), table.center, table.deviation
    if method == "MLR" and sums.has_gaps:
        require_robust_size(len(center))
    if method == "ML" and not sums.has_gaps:
        groups = Groups([NormalSample.of_covariance(sums.correlation, rows.size)], method)
    else:
        sheet = AnswerSheet.read(source, items)
        sheet = sheet.take(table.usable(sheet))
        if empty := rows.count - len(sheet.values):
            notes.append(say("Rows left out, having no answer at all: {count:,}.", count=empty))
        rows, levels = sheet.rows, answer_levels(sheet) if is_ordinal else None
        if is_ordinal:
            groups = Groups([ordinal_sample(sheet)], method)
        else:
            groups = Groups([normal_sample(sheet, center, deviation)], method)
    if method == "ML":
        notes += normality_notes(items.table(source.head, table.answers.complete_only))
    found = _confirm(specification, items, groups, center, deviation, levels, estimation.max_iter)
    if method != "WLSMV":
        # Each answer given adds the logarithm of its item's unit to the likelihood of standardised items.
        answered = np.diag(sums.weight) * (rows.nominal / rows.weight)
        found = _with_criteria(found, groups, float(answered @ np.log(2 * np.pi * deviation**2)))
    return replace(found, rows=rows, has_gaps=sums.has_gaps, notes=(*notes, *found.notes))


@single_threaded_blas()
def confirm_matrix(
    specification: Specification, given: Correlation, estimation: Estimation, sample_weight: Weights
) -> Confirmation:
    """Covariances are taken to have the divisor n − 1, as published ones do."""
    if estimation.is_ordinal or estimation.robust:
        raise DataError(
            say(
                "The ordinal and robust options need the rows, which a matrix lacks. Fit the table itself, "
                "or leave these options out."
            )
        )
    require_size(len(specification.items), False)
    items = named_items(open_source(given.matrix), specification.items)
    own, size = factorable(only_items(given, items.kept), sample_weight), tested_count(given)
    groups = Groups([NormalSample.of_covariance(own.matrix.to_numpy(), size)], "ML")
    deviation, unknown = np.sqrt(np.diag(own.covariance) * (1 - 1 / size)), np.full(len(items.kept), np.nan)
    found = _confirm(specification, items, groups, unknown, deviation, None, estimation.max_iter)
    found = _with_criteria(found, groups, size * np.log(2 * np.pi * deviation**2).sum())
    notes = [*own.notes, *found.notes]
    if isinstance(given, ItemCorrelation) and not np.allclose(given.pearson, given.matrix):
        note = say(
            "These are not Pearson's correlations, so the likelihood's χ² is too large and its standard "
            "errors too small. Fit the table itself, with the ordinal option."
        )
        notes.append(note)
    return replace(found, scorer=None, notes=tuple(notes))


def _confirm(
    specification: Specification,
    items: Items,
    groups: Groups,
    center: Floats,
    deviation: Floats,
    levels: list[Floats] | None,
    max_iter: int,
) -> Confirmation:
    sample, width = groups.samples[0], len(center)
    start = Parameters.of(
        specification, sample.correlation, sample.thresholds if isinstance(sample, OrdinalSample) else None
    )
    require_identified(start)
    minimum = groups.estimate(start, max_iter).minimum
    turned = replace(minimum.parameters, values=minimum.parameters.values * facing_keys(minimum.parameters))
    implied = turned.implied[0]
    estimate = Estimate(groups, replace(minimum, parameters=turned, points=[sample.discrepancy(implied)]))
    variables = np.delete(np.arange(len(implied.effects)), width)
    covariance = implied.covariance[np.ix_(variables, variables)]
    sizes = np.sqrt(np.where(np.diag(covariance) > 0, np.diag(covariance), np.nan))
    correlations = covariance / np.outer(sizes, sizes)
    effects = implied.effects[:width, width + 1 :] * sizes[width:] / sizes[:width, None]
    estimates = _estimates(estimate, center, deviation if levels is None else np.ones(width))
    cuts = sample.thresholds if isinstance(sample, OrdinalSample) else None
    reliability = composite_reliability(specification, effects, correlations[:width, :width], cuts)
    scorer: Scorer | OrdinalScorer | None = None
    if estimate.is_sound and np.isfinite(correlations).all():
        if levels is None or cuts is None:
            precision = np.linalg.inv(unit_diagonal(covariance[:width, :width]))
            means = center + deviation * implied.means[:width]
            scorer = Scorer(
                means, deviation * sizes[:width], precision @ correlations[:width, width:], precision
            )
        else:
            direct = effects * (specification.keys[:width] != 0)
            left = estimates[2, start.entries.are(Role.RESIDUAL_VARIANCE)]
            scorer = OrdinalScorer(tuple(levels), tuple(cuts), direct, correlations[width:, width:], left)
    else:
        reliability.iloc[:, 1:] = np.nan
    faults = tuple(diagnose(estimate))
    # Ordinal items have thresholds in place of intercepts, and a matrix has neither.
    hidden = start.entries.are(Role.FACTOR_MEAN, *[Role.INTERCEPT] * bool(cuts or np.isnan(center[0])))
    # A model must not hold on to rows, or to their matrix of pairs by pairs.
    is_light = groups.method == "ML" and not groups.has_gaps
    return Confirmation(
        specification=specification,
        items=items,
        method=groups.method,
        rows=None,
        n_obs=sample.size,
        has_gaps=False,
        converged=minimum.converged,
        iterations=minimum.iterations,
        entries=start.entries[~hidden],
        estimates=estimates[:, ~hidden],
        statistics=estimate.statistics(),
        observed=sample.correlation,
        implied=correlations,
        modifications=partial(modification_indices, estimate) if is_light else modification_indices(estimate),
        reliability=reliability,
        scorer=scorer,
        faults=faults,
        notes=faults,
    )


def _estimates(estimate: Estimate, center: Floats, deviation: Floats) -> Floats:
    """As `Confirmation` holds them. Factors have unit variances throughout."""
    parameters, rows = estimate.parameters, []
    for units in (deviation, None):
        values, slopes = standardize(parameters, units)
        errors = (
            standard_errors(parameters, estimate.covariance, slopes) if estimate.is_sound else np.nan * values
        )
        rows += [values, errors]
    table, intercepts = np.array(rows), parameters.entries.are(Role.INTERCEPT)
    table[0, intercepts] += center
    table[2:, intercepts] = np.nan
    return table


def _with_criteria(found: Confirmation, groups: Groups, constant: float) -> Confirmation:
    sample, statistics = groups.samples[0], found.statistics
    assert isinstance(sample, NormalSample)
    deviance = sample.least_deviance + constant + statistics["chi2_unscaled"]
    # As in lavaan, the means count as parameters only where gaps make them part of the fit.
    count = sample.n_statistics - statistics["df"] - (0 if groups.has_gaps else len(sample.means))
    criteria = {
        "loglik": -deviance / 2,
        "aic": deviance + 2 * count,
        "bic": deviance + count * np.log(sample.size),
    }
    return replace(found, statistics=statistics | {name: float(value) for name, value in criteria.items()})

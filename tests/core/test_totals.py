"""Totals are found by their numbers, whatever they are called."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import factoscope as fs
from factoscope.core.totals import total_counts, total_rows


def with_subtotals(parts, size, above=False):
    """A subtotal for each `size` rows, and a grand total. Also gives where they stand."""
    rows, flags = [], []
    for start in range(0, len(parts), size):
        group = parts[start : start + size]
        rows += [group.sum(axis=0), *group] if above else [*group, group.sum(axis=0)]
        flags += [True, *[False] * len(group)] if above else [*[False] * len(group), True]
    return np.array([*rows, parts.sum(axis=0)]), np.array([*flags, True])


@pytest.mark.parametrize("above", [False, True])
@pytest.mark.parametrize("decimals", [0, 1])
def test_unnamed_subtotals_are_found_although_rounded(above, decimals):
    table, flags = with_subtotals(np.random.default_rng(0).gamma(2, 150, (16, 5)), 4, above)
    assert total_rows(table.round(decimals), np.zeros(len(table), bool)).tolist() == flags.tolist()


def test_small_counts_that_add_up_by_chance_stay():
    random = np.random.default_rng(1)
    tables = [random.poisson(mean, (40, 4)).astype(float) for mean in (0.5, 2, 8) for _ in range(20)]
    assert not any(total_rows(table, np.zeros(40, bool)).any() for table in tables)


def test_a_sparse_table_loses_its_grand_total():
    counts = np.random.default_rng(2).poisson(0.3, (400, 300)).astype(float)
    table = sparse.csr_array(np.vstack([counts.sum(axis=0), counts]))
    assert total_counts(table, np.arange(401), np.ones(401, bool)).tolist() == [0]


@pytest.mark.parametrize("turned", [False, True])
def test_ca_leaves_out_subtotals(turned):
    parts = np.random.default_rng(3).integers(5, 300, (9, 5))
    table = pd.DataFrame(with_subtotals(parts, 3)[0])
    with pytest.warns(fs.DataWarning, match="holds totals"):
        ca = fs.CA().fit(table.T if turned else table)
    np.testing.assert_allclose(ca.eigenvalues_, fs.CA().fit(parts).eigenvalues_)


def test_an_empty_corner_is_not_taken_for_zeros(hair_eyes):
    table = hair_eyes.astype(float)
    table.iloc[2:, 2:] = np.nan
    with pytest.raises(fs.DataError, match="whole block") as refusal:
        fs.CA().fit(table)
    assert "0" not in str(refusal.value) and f"supplementary={list(table.columns[2:])}" in str(refusal.value)

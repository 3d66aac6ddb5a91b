import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment


@pytest.fixture(scope="session")
def psych():
    return json.loads((Path(__file__).parents[1] / "reference" / "factors.json").read_text())


@pytest.fixture
def answers(examples):
    return pd.read_csv(examples / "questionnaire.csv")


@pytest.fixture
def binary(answers):
    head = answers.iloc[:90, :8]
    return (head > 1).astype(float).where(head.notna())


@pytest.fixture
def mixed(answers):
    table = answers.iloc[:, :9].copy()
    table.iloc[:, :3] += np.sin(np.outer(np.arange(1, len(table) + 1), [1, 2, 3]))
    table.iloc[:, 3:6] = (table.iloc[:, 3:6] > 2).astype(float).where(table.iloc[:, 3:6].notna())
    return table


@pytest.fixture(scope="session")
def aligned():
    """Reorder and flip factors to face the expected ones."""

    def align(loadings, expected):
        loadings, expected = np.asarray(loadings), np.asarray(expected)
        gaps = np.abs(np.abs(expected)[:, :, None] - np.abs(loadings)[:, None, :]).sum(axis=0)
        loadings = loadings[:, linear_sum_assignment(gaps)[1]]
        return loadings * np.sign((loadings * expected).sum(axis=0))

    return align


@pytest.fixture(scope="session")
def traits():
    """Standard normal items, `size` for each factor. The factors correlate at `between`."""

    def draw(n_rows, n_factors, size, loading=0.7, between=0.3, seed=0):
        matrix = loading**2 * np.kron(between + (1 - between) * np.eye(n_factors), np.ones((size, size)))
        np.fill_diagonal(matrix, 1)
        noise = np.random.default_rng(seed).standard_normal((n_rows, len(matrix)))
        return pd.DataFrame(noise @ np.linalg.cholesky(matrix).T).add_prefix("q")

    return draw


@pytest.fixture(scope="session")
def lavaan():
    return json.loads((Path(__file__).parents[1] / "reference" / "confirmatory.json").read_text())


@pytest.fixture
def survey(examples):
    """As confirmatory.R builds it."""
    table = pd.read_csv(examples / "survey.csv", na_values=-99)
    table = table[table.iloc[:, 4:].notna().any(axis=1)]
    return table.assign(weight=1 + np.arange(1, len(table) + 1) % 4 / 2).sort_values("region", kind="stable")


@pytest.fixture
def keys(survey):
    backwards = ("calm_worries", "calm_tense", "order_forgets", "warm_distant")
    return {
        trait: ["-" * (item in backwards) + item for item in survey if item.startswith(trait)]
        for trait in ("calm", "order", "warm")
    }

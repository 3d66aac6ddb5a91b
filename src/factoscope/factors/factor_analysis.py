"""The factor analysis estimator."""

from collections.abc import Iterator, Mapping
from functools import partial
from numbers import Integral, Real
from typing import Self

import numpy as np
import pandas as pd

from factoscope.aliases import Plain, RotationOption, Seed, TableLike, Weights
from factoscope.choices import CorrelationKind, Extraction, Language, MissingPairs, RotationName, Scoring
from factoscope.core.row_count import WeightKindOption
from factoscope.core.threads import single_threaded_blas
from factoscope.core.types import Floats
from factoscope.errors import DataError, require_choice, require_count, warn
from factoscope.factors.adjusted_chi_square import adjusted_chi_squares
from factoscope.factors.answers import read_answers
from factoscope.factors.bifactor import with_every_group
from factoscope.factors.confirmatory.cfa import CFA
from factoscope.factors.correlations import (
    ItemCorrelation,
    Recipe,
    correlate_answers,
    factorable,
    factorable_answers,
)
from factoscope.factors.extraction import EXTRACTIONS, MAX_ITER, TOLERANCE
from factoscope.factors.factor_account import factor_sections, setting
from factoscope.factors.factor_findings import factor_findings
from factoscope.factors.factor_resampling import factor_refits
from factoscope.factors.factor_results import FactorResults, FittedFactors
from factoscope.factors.items import Items
from factoscope.factors.loading_errors import loading_errors
from factoscope.factors.matrices import with_diagonal
from factoscope.factors.pair_counts import typical_count
from factoscope.factors.pairwise import PairSums
from factoscope.factors.reliability import scale_means
from factoscope.factors.retention import Retention
from factoscope.factors.rotation import has_general_factor, rotated, rotation_name
from factoscope.factors.rotation_slopes import follow_rotation
from factoscope.factors.scale_keys import SALIENT_LOADING, facing_scales
from factoscope.factors.scores import WEIGHTS, Scorer
from factoscope.factors.solution import choose_count, extract
from factoscope.messages import say
from factoscope.model.account import Account, Finding, ResultTable, Section
from factoscope.model.resampling import Refits, require_rows
from factoscope.model.state import State
from factoscope.summary import Summary
from factoscope.tables.containers import open_frame
from factoscope.tables.correlation import Correlation
from factoscope.tables.opening import open_source

_SYNONYMS = {
    "pa": "paf",
    "uls": "minres",
    "mle": "ml",
    "thurstone": "regression",
    "anderson": "andersonrubin",
}


class FactorAnalysis(FactorResults):
    """Exploratory factor analysis of a table or a `Correlation`. `transform` gives the factor scores.

    Parameters
    ----------
    n_factors : the number of factors, or None to choose it by parallel analysis.
    method : "minres", "ml", "paf" or "principal".
    rotation : any method of `rotate`, or None.
    correlation : any method of `correlate`.
    scores : "regression", "bartlett", "ten_berge" or "anderson_rubin".
    normalize : whether to use Kaiser normalisation. None uses it for varimax and promax alone.
    rotation_options : further options of `rotate`, such as {"kappa": 0.1} or {"target": matrix}.
    missing : "pairwise", "drop" or "error".
    max_iter, tol : when the extraction stops.
    random_state : seeds parallel analysis and the rotation's starts.
    weight_kind : whether `sample_weight` holds "counts" of rows or "sampling" weights; "auto" infers it.

    >>> matrix = Correlation([[1], [0.56, 1], [0.48, 0.42, 1]], n_obs=200)
    >>> FactorAnalysis().fit(matrix).loadings_.round(3)
       Factor 1
    0       0.8
    1       0.7
    2       0.6
    """

    title = say("Factor analysis")

    def __init__(
        self,
        n_factors: int | None = None,
        method: Extraction = "minres",
        rotation: RotationName | None = "oblimin",
        correlation: CorrelationKind = "pearson",
        scores: Scoring = "regression",
        *,
        normalize: bool | None = None,
        rotation_options: Mapping[str, RotationOption] | None = None,
        missing: MissingPairs = "pairwise",
        max_iter: int = MAX_ITER,
        tol: float = TOLERANCE,
        random_state: Seed = 0,
        weight_kind: WeightKindOption = "auto",
    ) -> None:
        self.n_factors = n_factors
        self.method = method
        self.rotation = rotation
        self.correlation = correlation
        self.scores = scores
        self.normalize = normalize
        self.rotation_options = rotation_options
        self.missing = missing
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.weight_kind = weight_kind

    def fit(self, X: TableLike | Correlation, y: object = None, sample_weight: Weights = None) -> Self:
        """Fit a table, in memory or streamed, or a `Correlation`. `sample_weight` may name a column."""
        self._check_options()
        rows = None
        if isinstance(X, Correlation):
            fitted = self._solve(Items.of(open_frame(X.matrix)), factorable(X, sample_weight), None)
        else:
            recipe, source = Recipe(self.correlation), self._open(X, sample_weight)
            answers = read_answers(source, self.missing, margins=True)
            correlation = factorable_answers(source, answers, recipe)
            extremes = answers.items.extremes(source.head) if source.in_memory else None
            fitted = self._solve(answers.items, correlation, answers.sums, extremes)
            if source.in_memory and fitted.scorer:
                scores = fitted.scorer.score(source.head, fitted.items)
                rows = pd.DataFrame(scores, source.head.labels, fitted.unrotated.columns, copy=False)
        self._forget()
        self._fitted, self._rows = fitted, rows
        warn(fitted.notes)
        return self

    def coordinates(self, rows: TableLike) -> Floats:
        items, scorer = self._fitted.items, self._fitted.scorer
        if scorer is None or isinstance(rows, Correlation):
            raise DataError(
                say(
                    "Scores need rows, with the items' means and deviations, which a correlation matrix "
                    "lacks. Fit the table itself, or multiply standardised rows by score_weights_."
                )
            )
        return np.concatenate([scorer.score(frame, items, new=True) for frame in self.frames(rows)])

    def scale_scores(
        self, X: TableLike, cutoff: float = SALIENT_LOADING, limits: tuple[float, float] | None = None
    ) -> pd.DataFrame:
        """Each row's mean on the items of each scale that it answered, with reversed items turned over.

        An answer x is reversed as lowest + highest − x. `limits` gives those two; by default they are the
        extremes of the scale's items in the fitted table, or in `X` if that table was streamed.

        >>> import factoscope as fs
        >>> answers = fs.read_table("examples/questionnaire.csv").select_dtypes("number")
        >>> fs.FactorAnalysis(2).fit(answers).scale_scores(answers).columns.tolist()
        ['Factor 1', 'Factor 2']
        """
        items, blocks = self._fitted.items, []
        for frame in open_source(X).frames():
            blocks.append(pd.DataFrame(items.table(frame).numbers.to_array(), frame.labels, items.names))
        answers = pd.concat(blocks)
        ends = self._fitted.extremes if limits is None else np.outer(limits, np.ones(len(items.kept)))
        ends = np.array([answers.min(), answers.max()]) if ends is None else ends
        return scale_means(answers, self.scales(cutoff)[0], ends)

    def to_cfa(self, cutoff: float = SALIENT_LOADING) -> CFA:
        """An unfitted confirmatory model with the loadings that reach `cutoff`, to be fitted on other rows.

        >>> import factoscope as fs
        >>> answers = fs.read_table("examples/questionnaire.csv")
        >>> cfa = fs.FactorAnalysis(3).fit(answers[::2]).to_cfa()
        >>> round(cfa.fit(answers[1::2]).statistics_["cfi"], 2)
        0.92
        """
        factors = {
            name: [
                f"-{item}" if value < 0 and isinstance(item, str) else item for item, value in salient.items()
            ]
            for name, own in self.loadings_.items()
            if len(salient := own[own.abs() >= cutoff]) >= 2
        }
        if not factors:
            raise DataError(
                say(
                    "No factor has two items with a loading of {cutoff:g} or more, so there is nothing to "
                    "confirm.",
                    cutoff=cutoff,
                )
            )
        is_ordinal, general = self.correlation in ("polychoric", "tetrachoric"), self._fitted.rotation.general
        return self.like(CFA)(factors, is_ordinal, orthogonal=general, weight_kind=self.weight_kind)

    def summary(self, language: Language = "en", cutoff: float = 0.0) -> Summary:
        """The study from adequacy to scales. Loadings are sorted, and those under `cutoff` are hidden."""
        sections = tuple(factor_sections(self, cutoff))
        return Account(self.title, tuple(self.overview()), sections, notes=self.notes_).summary(language)

    def overview(self) -> Iterator[str]:
        yield self._setting()
        yield from super().overview()

    def sections(self, data: TableLike | None) -> Iterator[Section]:
        yield from factor_sections(self)
        if data is not None and self._fitted.scorer is not None:
            yield Section("scales", [ResultTable("scale_scores", lambda: self.scale_scores(data))])

    def own_findings(self, data: TableLike | None) -> Iterator[Finding]:
        return factor_findings(self)

    def method_sentences(self) -> Iterator[str]:
        yield say("An exploratory factor analysis was carried out.")
        yield from self.overview()
        yield say(
            "Sampling adequacy was assessed by the Kaiser-Meyer-Olkin index and by Bartlett's test of "
            "sphericity, and the reliability of each scale by Cronbach's α and McDonald's ω."
        )

    def key_figures(self) -> dict[str, Plain]:
        return super().key_figures() | {
            "n_factors": self.n_factors_,
            "kmo": self.kmo_.overall,
            "sphericity": vars(self.sphericity_),
            "loadings": self.loadings_,
            "communalities": self.communalities_,
            "variance": self.variance_,
            "statistics": self.statistics_,
        }

    def refits(
        self, data: TableLike, weights: Weights, kind: WeightKindOption, generator: np.random.Generator
    ) -> Refits:
        require_rows(data)
        source = open_source(data, weights, kind if kind != "auto" else self.weight_kind_ or "auto")
        refit, count = self.unfitted(n_factors=self.n_factors_), self.n_factors_

        def solve() -> tuple[Floats, Floats]:
            answers = read_answers(source, self.missing)
            correlation = correlate_answers(source, answers, Recipe(self.correlation))
            loadings = refit._solve(answers.items, correlation, None).rotation.loadings
            return np.linalg.eigvalsh(correlation.matrix.to_numpy())[::-1][:count], loadings.to_numpy()

        eigenvalues = self.eigenvalues_["eigenvalue"].to_numpy()[:count]
        is_rotated = rotation_name(self.rotation) != "none"
        return factor_refits(source, solve, self.loadings_, eigenvalues, is_rotated, generator)

    def _setting(self) -> str:
        return setting(self, str(self.rotation or "none"), self.correlation)

    def _check_options(self) -> None:
        require_choice("method", _spelled(self.method), EXTRACTIONS)
        require_choice("scores", _spelled(self.scores), WEIGHTS)
        require_choice("normalize", self.normalize, (None, True, False))
        require_count("max_iter", self.max_iter)
        if self.n_factors is not None:
            require_count("n_factors", self.n_factors)
        if not (isinstance(self.tol, Real) and float(self.tol) >= 0):
            raise DataError(say("tol must be a number of zero or more, not {tol!r}.", tol=self.tol))

    def _solve(
        self, items: Items, correlation: Correlation, sums: PairSums | None, extremes: Floats | None = None
    ) -> FittedFactors:
        method, seed = _spelled(self.method), _seed(self.random_state)
        matrix, notes = correlation.matrix.to_numpy(), list(correlation.notes)
        pearson, rows, expansion, responses = matrix, None, None, None
        if isinstance(correlation, ItemCorrelation):
            pearson, rows = correlation.pearson, correlation.rows
            expansion, responses = correlation.expansion, correlation.responses
            correlation = correlation.bare()
        covariance = pearson if sums is None else sums.covariance
        options: State = {"normalize": self.normalize, "random_state": seed, **(self.rotation_options or {})}
        with single_threaded_blas():
            count, retention = self.n_factors, Retention(pearson, typical_count(correlation), expansion, seed)
            if count is None and np.ndim(options.get("target", ())) == 2:
                count = np.shape(options["target"])[1]
            elif count is None:
                count, remarks = choose_count(
                    retention.count, len(matrix), method, has_general_factor(self.rotation)
                )
                notes += remarks
            unrotated, extraction, remarks = extract(
                correlation.matrix, count, method, self.max_iter, self.tol
            )
            rotation = rotated(unrotated, self.rotation, **options)
            rotation, groups = with_every_group(rotation, unrotated, matrix, retention)
            if rotation_name(self.rotation) != "none" and "target" not in options:
                rotation = facing_scales(rotation)
            common = unrotated.to_numpy() @ unrotated.to_numpy().T
            if correlation.smoothing:
                # A smoothed matrix is all but singular, and its inverse would blow noise up into the scores.
                matrix = with_diagonal(common, 1.0)
            weights = WEIGHTS[_spelled(self.scores)](
                matrix,
                rotation.loadings.to_numpy(),
                rotation.factor_correlations.to_numpy(),
                np.maximum(1 - np.diag(common), 1e-6),
            )
            scorer = None
            if sums is not None:
                center, deviation = np.diag(sums.mean).copy(), np.sqrt(np.diag(covariance))
                scorer = Scorer(center, deviation, weights, np.linalg.inv(matrix))
        test = (
            partial(adjusted_chi_squares, responses, unrotated.shape[1], correlation.n_obs)
            if responses
            else None
        )
        is_turned = rotation_name(self.rotation) != "none" and unrotated.shape[1] > 1
        turn = partial(follow_rotation, unrotated, rotation, self.rotation, options) if is_turned else None
        noise = responses or typical_count(correlation)
        return FittedFactors(
            items=items,
            rows=rows,
            correlation=correlation,
            covariance=covariance,
            pearson=pearson,
            unrotated=unrotated,
            rotation=rotation,
            weights=weights,
            scorer=scorer,
            converged=extraction.converged and rotation.converged,
            iterations=max(extraction.iterations, 1),
            seed=seed,
            notes=(*notes, *remarks, *rotation.notes),
            extremes=extremes,
            expansion=expansion,
            method=method,
            by_majority=True,
            is_adjusted=responses is not None,
            adjusted=test,
            errors=partial(
                loading_errors, correlation.matrix.to_numpy(), unrotated.to_numpy(), method, noise, turn
            ),
            groups=groups,
        )


def _spelled(choice: object) -> str:
    """One spelling for "tenBerge", "ten_berge" and "ten Berge", and for psych's names."""
    plain = "".join(filter(str.isalnum, str(choice))).lower()
    return _SYNONYMS.get(plain, plain)


def _seed(random_state: Seed) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(np.random.default_rng(random_state).integers(2**32))

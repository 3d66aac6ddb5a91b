"""Linear discriminant analysis."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from factoscope.aliases import ColumnList, Components, Label, Plain, TableLike, Weights
from factoscope.choices import Missing, Preprocess
from factoscope.core.discriminant import Classifier, wilks_tests
from factoscope.core.moments import Moments
from factoscope.core.products import centred
from factoscope.core.retention_rules import Scree
from factoscope.core.row_count import WeightKindOption
from factoscope.core.table import Table
from factoscope.core.threads import slices
from factoscope.core.triplet import Triplet
from factoscope.core.types import Floats, Integers
from factoscope.errors import DataError, DataWarning
from factoscope.messages import say
from factoscope.methods.class_analyses import OfClasses
from factoscope.methods.discriminant_fit import Priors, Shrinkage, discriminant_weighting
from factoscope.methods.discriminant_results import SIGNIFICANT, LeaveOneOut, Wilks
from factoscope.methods.given_classes import with_classes
from factoscope.methods.scaled_numbers import ScaledNumbers
from factoscope.model.account import Finding, ResultTable, Section
from factoscope.model.axis_reading import described_count
from factoscope.model.chance import Chance, Recommendation
from factoscope.model.class_findings import separated_classes
from factoscope.model.estimator import Inputs, SeenColumns
from factoscope.model.fitted import Fitted
from factoscope.model.new_rows import Placed
from factoscope.model.state import Stored
from factoscope.model.triplet_results import FittedRows
from factoscope.model.weighting import Weighting
from factoscope.preprocessing.pipeline import Prepared
from factoscope.tables.frames import Frame, LabelledFrame
from factoscope.tables.layout import Layout
from factoscope.tables.opening import open_source

_BLOCK_CELLS = 1 << 20
_MOST_CELLS_VALIDATED = 2_000_000  # in a larger table, cross-validation waits until it is asked for


class DiscriminantAnalysis(OfClasses, ScaledNumbers):
    """The axes that best separate classes of rows, and the classifier that goes with them.

    An eigenvalue is the variance between the classes over that within them. Scores have unit pooled
    variance within the classes, with the divisor n − classes.

    Parameters
    ----------
    classes : the column that holds them. With None, `fit` takes them as `y`.
    priors : None for the classes' shares of the rows, "equal", or a probability for each class.
    shrinkage : from 0 to 1, or "auto": how far the correlations within the classes are drawn towards zero.
        It lets the analysis take collinear columns, or more columns than rows.
    The others are as in `PCA`.

    Examples
    --------
    >>> import factoscope as fs
    >>> flowers = fs.read_table("examples/iris.csv")
    >>> lda = fs.DiscriminantAnalysis("species").fit(flowers)
    >>> lda.leave_one_out(flowers).accuracy, lda.predict(flowers.head(1)).tolist()
    (0.98, ['setosa'])
    """

    title = say("Linear discriminant analysis")
    purpose = "classifier"
    scale = True

    def __init__(
        self,
        classes: Label = None,
        n_components: Components = None,
        priors: Priors = None,
        shrinkage: Shrinkage = None,
        *,
        preprocess: Preprocess | None = None,
        supplementary: ColumnList = None,
        missing: Missing = "impute",
        weight_kind: WeightKindOption = "auto",
    ) -> None:
        self.classes = classes
        self.n_components = n_components
        self.priors = priors
        self.shrinkage = shrinkage
        self.preprocess = preprocess
        self.supplementary = supplementary
        self.missing = missing
        self.weight_kind = weight_kind

    def fit(self, X: TableLike, y: object = None, sample_weight: Weights = None) -> Self:
        """Analyse `X`. `y` gives each row's class, unless `classes` names their column."""
        return super().fit(self._classed(X, y), None, sample_weight)

    def partial_fit(
        self, X: TableLike, y: object = None, sample_weight: Weights = None, classes: ArrayLike | None = None
    ) -> Self:
        """Add a batch of rows. A class may first appear in any batch, so that `classes` is not needed."""
        if self.classes is None and self.is_fitted():
            self._goes_by_position(open_source(X).head)
        return super().partial_fit(self._classed(X, y), None, sample_weight)

    def predict(self, X: TableLike) -> np.ndarray:
        """Each row's most probable class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: TableLike) -> Floats:
        """Each row's posterior probability of each of `classes_`, from the columns that it has."""
        fitted = self._fitted
        blocks = (block for frame in self.frames(X) for _, block in _blocks(self._unfilled(frame), fitted))
        return np.concatenate([*map(_classifier(fitted).posteriors, blocks)])

    def leave_one_out(self, data: TableLike, y: object = None, sample_weight: Weights = None) -> LeaveOneOut:
        """Classify each fitted row as the model would without it. The arguments are those of `fit`."""
        fitted, parts = self._fitted, []
        layout = replace(
            fitted.layout, numeric=fitted.layout.numeric[:0], extra_numeric=fitted.layout.numeric[:0]
        )
        weights = self.row_weights() if sample_weight is None else sample_weight
        for frame in open_source(self._classed(data, y), weights, self.weight_kind_ or "auto").frames():
            codes = layout.align(layout.encode(frame)).indicators.codes[0]
            parts.append((replace(self._unfilled(frame), weights=frame.weights), codes, frame.labels))
        found = _left_out(fitted, parts)
        sizes = found.confusion.sum(axis=1).to_numpy()
        if not np.allclose(sizes / (sizes.sum() or 1), fitted.details["sizes"] / self.n_obs_, atol=1e-6):
            raise DataError(
                say("leave_one_out needs the rows that were fitted, with the same classes and weights.")
            )
        return found

    @property
    def classes_(self) -> np.ndarray:
        """In the order of `predict_proba`'s columns."""
        levels = self._fitted.layout.levels[0]
        return np.array(levels, object if len(set(map(type, levels))) > 1 else None)

    @property
    def ratio_(self) -> float:
        """The share of the standardised columns' inertia that lies between the classes."""
        details = self._fitted.details
        offsets = details["means"] - details["sizes"] @ details["means"] / self.n_obs_
        return float(np.mean(details["sizes"] @ offsets**2 / self.n_obs_ / details["variances"]))

    @property
    def priors_(self) -> pd.Series:
        return pd.Series(self._fitted.details["priors"], self.classes_, name="prior")

    @property
    def shrinkage_(self) -> float:
        return float(self._fitted.details["shrinkage"])

    @property
    def means_(self) -> pd.DataFrame:
        """Each class's mean of each column. Their places on the axes are `supplementary_categories_`."""
        center = self._fitted.decomposition.triplet.center
        return pd.DataFrame(self._fitted.details["means"] + center, self.classes_, self.columns_.index)

    @property
    def coefficients_(self) -> pd.DataFrame:
        """The centred columns times these give the scores."""
        return self.kept_axes().table(self._fitted.decomposition.projector, self.columns_.index)

    @property
    def structure_(self) -> pd.DataFrame:
        """Each column's correlation with the scores, over all the rows."""
        return self.columns_.correlations

    @cached_property
    def wilks_by_axis_(self) -> pd.DataFrame:
        """For each axis and those after it: `wilks`, `chi2`, `df` and `pvalue`.

        Empty if columns are collinear.
        """
        values = self._fitted.details["sample_eigenvalues"]
        values = np.empty(0) if values is None else values
        tests = wilks_tests(values, self.n_obs_, len(self.columns_), len(self.classes_))
        return pd.DataFrame(tests, self.kept_axes().names(len(values)))

    @property
    def wilks_(self) -> Wilks:
        """The test that all the classes have the same means; NaN if columns are collinear."""
        tests = self.wilks_by_axis_
        return (
            Wilks(*(tests[name].iloc[0].item() for name in tests))
            if len(tests)
            else Wilks(np.nan, np.nan, 0, np.nan)
        )

    def weighting(self, prepared: Prepared) -> Weighting:
        return discriminant_weighting(prepared, super().weighting(prepared), self.priors, self.shrinkage)

    def null_scree(self, layout: Layout, moments: Moments, triplet: Triplet, details: Stored) -> Scree:
        rank = min(len(layout.active), layout.sizes[0] - 1)
        return Scree(
            np.empty(0), float(details["priors"] @ triplet.squared_norms(details["means"])), rank, rank
        )

    def inputs(self) -> Inputs:
        return replace(super().inputs(), needs_classes=self.classes is None)

    def seen_columns(self) -> SeenColumns:
        declared = self._batches.layout if self._batches else self._fitted.declared
        return replace(declared, columns=declared.columns[:-1]) if self.classes is None else declared

    def transformed_blocks(self, X: TableLike) -> Iterator[pd.DataFrame]:
        """The coordinates, after each row's most probable class and its probability."""
        for frame in self.frames(X):
            (block,), chances = super().transformed_blocks(frame), self.predict_proba(frame)
            block.insert(0, "probability", chances.max(axis=1), allow_duplicates=True)
            block.insert(0, "class", self.classes_[chances.argmax(axis=1)], allow_duplicates=True)
            yield block

    def sections(self, data: TableLike | None) -> Iterator[Section]:
        yield from super().sections(data)
        yield Section(
            "dimensions", [ResultTable("wilks", self.wilks_by_axis_.copy, say("Wilks's tests"), brief=True)]
        )
        tables = [
            ResultTable("means", lambda: self.means_.T, say("Means of the classes"), decimals=2),
            ResultTable("coefficients", lambda: self.coefficients_, say("Coefficients of the scores")),
        ]
        yield Section("columns", tables)
        if (validation := self._validation(data)) is not None:
            yield validation.section()

    def own_findings(self, data: TableLike | None) -> Iterator[Finding]:
        validation = self._validation(data)
        yield from validation.findings() if validation else ()
        yield from self.wilks_.findings()
        yield from separated_classes(
            self.supplementary_categories_, described_count(self), [self._class_column]
        )

    def key_figures(self) -> dict[str, Plain]:
        validation = self._validation(None)
        own = {"accuracy": validation.accuracy, "confusion": validation.confusion} if validation else {}
        return super().key_figures() | {"wilks": vars(self.wilks_), **own}

    def _constraints(self) -> list[Label]:
        return self._class_names()

    def _class_names(self) -> list[Label]:
        return [-1] if self.classes is None else super()._class_names()

    def _classed(self, X: TableLike, y: object) -> TableLike:
        return with_classes(X, y) if self.classes is None else X

    def _shown(self) -> Fitted:
        return self._standardised

    @cached_property
    def _standardised(self) -> Fitted:
        """So that each number lies at its correlations with the scores."""
        fitted = self._fitted
        scale = fitted.scale.copy()
        scale[: len(fitted.layout.numbers)] = np.sqrt(fitted.moments.variance[: len(fitted.layout.numbers)])
        return replace(fitted, scale=scale).on_row_variances

    def _chance(self) -> Chance:
        scree, tests = super()._chance().scree, self.wilks_by_axis_
        if len(tests):
            count = min(int(np.argmin(np.append(tests["pvalue"] < SIGNIFICANT, False))), len(scree.values))
            reason = say("Axes that separate the classes by Wilks's test: {count}.", count=count)
            method = say("The number of axes was assessed by Wilks's Λ, with Bartlett's approximation.")
            return Chance(scree, Recommendation(count, reason, method), dict)
        validation = self._validation(None)
        count = len(scree.values) * (validation is None or validation.beats_chance)
        reason = say(
            "With collinear columns the axes cannot be tested: trust them as far as cross-validation does."
        )
        return Chance(scree, Recommendation(count, reason, say("The axes were not tested.")), dict)

    def _coding(self) -> Iterator[str]:
        yield say(
            "The classes were taken to be normal and to share one covariance matrix. Accuracy was estimated "
            "by leave-one-out cross-validation."
        )
        if self.shrinkage_:
            yield say(
                "The correlations within the classes were shrunk towards zero by {share:.0%}.",
                share=self.shrinkage_,
            )

    def _measure_rows(self, prepared: Prepared, fitted: Fitted, placed: Floats | None) -> FittedRows:
        rows = super()._measure_rows(prepared, fitted, placed)
        table = prepared.table if prepared.modelled is None else prepared.modelled.gappy.tables.whole
        assert table is not None
        if table.n_rows * table.n_numbers > _MOST_CELLS_VALIDATED:
            return rows
        part = fitted.layout.active_part(table), table.indicators.codes[0], rows.labels
        return replace(rows, details=_left_out(fitted, [part]))

    def _validation(self, data: TableLike | None) -> LeaveOneOut | None:
        if self._rows is not None and self._rows.details is not None:
            return self._rows.details
        if data is None or self.classes is None:
            return None
        try:
            with warnings.catch_warnings(action="ignore", category=DataWarning):
                return self.leave_one_out(data)
        except DataError:
            return None  # these are other rows, or a sample

    def _place(self, frame: Frame, with_norms: bool) -> Placed:
        if self.classes is None and not isinstance(frame, LabelledFrame) and self._goes_by_position(frame):
            frame = LabelledFrame(frame, pd.Series(name="class"))
        return super()._place(frame, with_norms)

    def _goes_by_position(self, frame: Frame) -> bool:
        seen = self.seen_columns()
        if (by_position := not (seen.named and frame.named)) and len(frame.names) != len(seen.columns):
            raise DataError(
                say(
                    "X has {count} features, but {name} is expecting {count_2} features as input.",
                    count=len(frame.names),
                    name=type(self).__name__,
                    count_2=len(seen.columns),
                )
            )
        return by_position

    def _unfilled(self, frame: Frame) -> Table:
        placed = self._place(frame, with_norms=False)
        return placed.table if placed.gappy is None else placed.gappy


def _classifier(fitted: Fitted) -> Classifier:
    return Classifier(*(fitted.details[name] for name in ("means", "pooled", "priors", "sizes", "shrinkage")))


def _blocks(table: Table, fitted: Fitted) -> Iterator[tuple[slice, Floats]]:
    for run in slices(table.n_rows, max(_BLOCK_CELLS // table.width, 4 * table.width)):
        yield run, centred(table.take(np.arange(run.start, run.stop)), fitted.decomposition.triplet)


def _left_out(fitted: Fitted, parts: list[tuple[Table, Integers, pd.Index]]) -> LeaveOneOut:
    """Each part is rows with their gaps, their classes, and their labels."""
    classifier, counted, levels = _classifier(fitted), fitted.moments.rows, fitted.layout.levels[0]
    confusion, tables, names = np.zeros((len(levels), len(levels))), [], pd.Index(levels, tupleize_cols=False)
    for table, codes, labels in parts:
        weights = (
            (codes >= 0) * (1.0 if table.weights is None else table.weights) * counted.size / counted.weight
        )
        removed = np.minimum(weights, 1) if counted.repeats else weights
        chances = np.concatenate(
            [classifier.left_out(block, codes[run], removed[run]) for run, block in _blocks(table, fitted)]
        )
        np.add.at(confusion, (codes, chances.argmax(axis=1)), weights)
        tables.append(pd.DataFrame(chances, labels, names))
    whole = confusion.round()
    cells = whole.astype(int) if np.allclose(confusion, whole, rtol=0, atol=1e-6) else confusion
    return LeaveOneOut(
        pd.DataFrame(cells, names.rename("true"), names.rename("predicted")), pd.concat(tables), counted.size
    )

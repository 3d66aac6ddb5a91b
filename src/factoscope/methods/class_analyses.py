"""PCA, CA and MCA between classes of rows, and within them (Dolédec and Chessel's analyses, as in ade4)."""

from collections.abc import Iterator

import numpy as np

from factoscope.aliases import ColumnList, Components, Label, TableLike
from factoscope.choices import Missing, MissingCategories, Preprocess, Unknown
from factoscope.core.row_count import WeightKindOption
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.methods.constrained import Constrained
from factoscope.methods.count_analysis import CountAnalysis
from factoscope.methods.mca import IndicatorAnalysis
from factoscope.methods.scaled_numbers import ScaledNumbers
from factoscope.model.account import Finding, Passage, Section
from factoscope.model.axis_reading import described_count
from factoscope.model.class_findings import separated_classes, share_between
from factoscope.model.state import State, Stored
from factoscope.model.weighting import Weighting
from factoscope.model.wording import named
from factoscope.preprocessing.pipeline import Prepared
from factoscope.preprocessing.policy import Policy
from factoscope.tables.layout import find_columns
from factoscope.tables.sources import Input


class OfClasses(Constrained):
    """An analysis whose one term is a column of classes."""

    _terms_title = say("Classes")
    classes: Label

    def weighting(self, prepared: Prepared) -> Weighting:
        layout = prepared.layout
        if (position := find_columns(layout.columns, self._class_names(), "classes")[0]) not in layout.owners:
            raise DataError(
                say(
                    "Column {column!r} holds one class alone, and this analysis needs two.",
                    column=layout.columns[position],
                )
            )
        return super().weighting(prepared)

    def _class_names(self) -> list[Label]:
        names = self.classes if isinstance(self.classes, list) else [self.classes]
        if len(names) != 1 or names[0] is None:
            raise DataError(say("classes must name the one column that holds each row's class."))
        return names

    def _role_options(self, data: Input) -> State:
        names, options = data.head.names, vars(self)
        coded = [
            find_columns(names, wanted, option)
            for option, wanted in (
                ("classes", self._class_names()),
                ("categorical", options.get("categorical")),
            )
        ]
        return super()._role_options(data) | {"categorical": names[np.concatenate(coded)]}

    def _policy(self, **settings: Stored) -> Policy:
        return super()._policy(solver="covariance", **settings)

    @property
    def _class_column(self) -> Label:
        return self._fitted.layout.names(self._fitted.layout.extra_categorical)[0]

    def _share(self) -> Finding:
        fitted, between = self._fitted, self.ratio_ if self._constraints() else 1 - self.ratio_
        count = fitted.layout.sizes[len(fitted.layout.categorical)]
        return share_between(self._class_column, count, between, self._sample_size(fitted.moments))


class _Between(OfClasses):
    def _constraints(self) -> list[Label]:
        return self._class_names()

    def overview(self) -> Iterator[str]:
        yield from super().overview()
        yield say(
            "The axes are those of the means of the classes of {name}, which hold {ratio:.1%} of the "
            "inertia. Correlations with the axes are over those means.",
            name=named(self._class_column),
            ratio=self.ratio_,
        )

    def sections(self, data: TableLike | None) -> Iterator[Section]:
        yield Section("dimensions", [Passage(lambda: [self._share().text], "summary")])
        yield from super().sections(data)

    def own_findings(self, data: TableLike | None) -> Iterator[Finding]:
        yield self._share()
        yield from self._real_axes()
        yield from separated_classes(
            self.supplementary_categories_, described_count(self), [self._class_column]
        )


class _Within(OfClasses):
    def _conditions(self) -> list[Label]:
        return self._class_names()

    def overview(self) -> Iterator[str]:
        yield from super().overview()
        yield say(
            "The axes are those of the rows' deviations from the means of their classes of {name}, which "
            "hold {ratio:.1%} of the inertia.",
            name=named(self._class_column),
            ratio=self.ratio_,
        )

    def own_findings(self, data: TableLike | None) -> Iterator[Finding]:
        yield self._share()


class _ClassPCA(ScaledNumbers):
    def __init__(
        self,
        classes: Label = None,
        n_components: Components = 5,
        *,
        scale: bool = True,
        preprocess: Preprocess | None = None,
        supplementary: ColumnList = None,
        missing: Missing = "impute",
        weight_kind: WeightKindOption = "auto",
    ) -> None:
        self.classes = classes
        self.n_components = n_components
        self.scale = scale
        self.preprocess = preprocess
        self.supplementary = supplementary
        self.missing = missing
        self.weight_kind = weight_kind


class _ClassCA(CountAnalysis):
    def __init__(
        self,
        classes: Label = None,
        n_components: Components = 5,
        *,
        supplementary: ColumnList = None,
        keep_totals: bool = False,
        weight_kind: WeightKindOption = "auto",
    ) -> None:
        self.classes = classes
        self.n_components = n_components
        self.supplementary = supplementary
        self.keep_totals = keep_totals
        self.weight_kind = weight_kind


class _ClassMCA(IndicatorAnalysis):
    def __init__(
        self,
        classes: Label = None,
        n_components: Components = 5,
        *,
        supplementary: ColumnList = None,
        missing: Missing = "impute",
        missing_categories: MissingCategories = "passive",
        unknown: Unknown = "error",
        weight_kind: WeightKindOption = "auto",
    ) -> None:
        self.classes = classes
        self.n_components = n_components
        self.supplementary = supplementary
        self.missing = missing
        self.missing_categories = missing_categories
        self.unknown = unknown
        self.weight_kind = weight_kind


class BetweenPCA(_Between, _ClassPCA):
    """PCA of the class means: the axes along which the classes differ most.

    The classes are `supplementary_categories_`. Rows are projected, and new rows need no class.

    >>> import factoscope as fs
    >>> birds = {"kind": list("aabb"), "wing": [1, 3, 7, 9], "beak": [2, 1, 1, 2]}
    >>> round(fs.BetweenPCA("kind").fit(birds).ratio_, 2)
    0.45
    """

    title = say("Between-class principal component analysis")


class WithinPCA(_Within, _ClassPCA):
    """PCA of the rows' deviations from their class means: what is left once the classes are set aside.

    >>> import factoscope as fs
    >>> birds = {"kind": list("aabb"), "wing": [1, 3, 7, 9], "beak": [2, 1, 1, 2]}
    >>> round(fs.WithinPCA("kind").fit(birds).ratio_, 2)
    0.55
    """

    title = say("Within-class principal component analysis")


class BetweenCA(_Between, _ClassCA):
    """CA of the classes' profiles, on which the rows are then placed.

    >>> import factoscope as fs
    >>> plots = {"soil": list("aabb"), "oak": [9, 7, 1, 2], "pine": [1, 4, 8, 6]}
    >>> round(fs.BetweenCA("soil").fit(plots).ratio_, 2)
    0.88
    """

    title = say("Between-class correspondence analysis")


class WithinCA(_Within, _ClassCA):
    """CA of each row's profile, less that of its class.

    >>> import factoscope as fs
    >>> plots = {"soil": list("aabb"), "oak": [9, 7, 1, 2], "pine": [1, 4, 8, 6]}
    >>> round(fs.WithinCA("soil").fit(plots).ratio_, 2)
    0.12
    """

    title = say("Within-class correspondence analysis")


class BetweenMCA(_Between, _ClassMCA):
    """MCA of the classes' shares of each category.

    >>> import factoscope as fs
    >>> birds = fs.read_table("examples/penguins.csv")[["species", "island", "sex"]].dropna()
    >>> fs.BetweenMCA("species").fit(birds).n_components_
    2
    """

    title = say("Between-class multiple correspondence analysis")


class WithinMCA(_Within, _ClassMCA):
    """MCA of what is left of each row's answers once those of its class are set aside.

    >>> import factoscope as fs
    >>> birds = fs.read_table("examples/penguins.csv")[["species", "island", "sex"]].dropna()
    >>> fs.WithinMCA("species").fit(birds).n_components_
    3
    """

    title = say("Within-class multiple correspondence analysis")

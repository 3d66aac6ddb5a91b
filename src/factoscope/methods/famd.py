"""Factor analysis of mixed data."""

from collections.abc import Iterator

from factoscope.aliases import ColumnList, Components
from factoscope.choices import Missing, MissingCategories, Solver, Unknown
from factoscope.core.row_count import WeightKindOption
from factoscope.messages import listed, say
from factoscope.methods.mca import level_metric
from factoscope.model.triplet_analysis import Analysis
from factoscope.model.triplet_results import Categories, NumericColumns
from factoscope.model.weighting import Weighting, standard_scale
from factoscope.preprocessing.pipeline import Prepared


class FAMD(Analysis, NumericColumns, Categories):
    """Factor analysis of mixed data: PCA of the numbers beside MCA of the categories.

    Numbers, whole ones too, and dates are numeric. Text, categories and booleans are categorical.
    `column_types_` shows the outcome.

    Parameters
    ----------
    categorical, numeric : columns to take as such, whatever their dtype.
    The others are as in `PCA` and `MCA`.

    Examples
    --------
    >>> import factoscope as fs
    >>> people = {"age": [23, 31, 58, 64], "retired": ["no", "no", "no", "yes"]}
    >>> fs.FAMD().fit(people).associations_.round(2)
             Dim 1  Dim 2
    age       0.83   0.17
    retired   0.83   0.17
    """

    title = say("Factor analysis of mixed data")
    accepts = "both"

    def __init__(
        self,
        n_components: Components = 5,
        *,
        supplementary: ColumnList = None,
        categorical: ColumnList = None,
        numeric: ColumnList = None,
        missing: Missing = "impute",
        missing_categories: MissingCategories = "passive",
        pool_rare: float = 0.0,
        unknown: Unknown = "error",
        solver: Solver = "auto",
        weight_kind: WeightKindOption = "auto",
    ) -> None:
        self.n_components = n_components
        self.supplementary = supplementary
        self.categorical = categorical
        self.numeric = numeric
        self.missing = missing
        self.missing_categories = missing_categories
        self.pool_rare = pool_rare
        self.unknown = unknown
        self.solver = solver
        self.weight_kind = weight_kind

    def weighting(self, prepared: Prepared) -> Weighting:
        metric = level_metric(prepared, self.missing_categories)
        return Weighting(standard_scale(prepared), metric[prepared.layout.active])

    def column_sentences(self) -> Iterator[str]:
        yield from super().column_sentences()
        layout = self._fitted.layout
        numeric, categorical = (
            listed(layout.names(part), most=20) or "–" for part in (layout.numeric, layout.categorical)
        )
        yield say(
            "Taken as numeric: {numeric}. Taken as categorical: {categorical}.",
            numeric=numeric,
            categorical=categorical,
        )

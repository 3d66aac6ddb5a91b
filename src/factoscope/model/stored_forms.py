"""What is stored of the parts that several methods share. docs/model-format.md describes them."""

from factoscope.core.decomposition import Decomposition
from factoscope.core.iterative_pca import Filler
from factoscope.core.moments import Moments
from factoscope.core.normal_law import FactorLaw, FullLaw
from factoscope.core.row_count import RowCount
from factoscope.core.triplet import Triplet
from factoscope.model.fitted import Fitted
from factoscope.model.state import Form, OneOf, Record
from factoscope.preprocessing.imputation import Completion
from factoscope.tables.layout import Layout

LAYOUT = Record(
    Layout, "columns named numeric categorical extra_numeric extra_categorical ignored levels pooled idle"
)
ROW_COUNT = Record(RowCount, "count weight norm heaviest repeats")
MOMENTS = Record(Moments, "n_numbers mean variance crossed covariance observed gain", rows=ROW_COUNT)
DECOMPOSITION = Record(
    Decomposition,
    "eigenvalues vectors total_inertia inflation",
    triplet=Record(Triplet, "center variance scale metric"),
)
COMPLETION = Record(
    Completion, "fills_categories low high converged", filler=Record(Filler, "center spread basis")
)
LAW = OneOf(
    full=Record(FullLaw, "center spread precision"),
    factors=Record(FactorLaw, "center spread loadings uniqueness"),
)


def analysis_form(details: Form) -> Record:
    """That of a triplet's fit, with the form of what its method adds."""
    return Record(
        Fitted,
        "scale solver notes constants expects row_covariance is_derived",
        declared=LAYOUT,
        layout=LAYOUT,
        moments=MOMENTS,
        decomposition=DECOMPOSITION,
        completion=COMPLETION,
        law=LAW,
        details=details,
    )

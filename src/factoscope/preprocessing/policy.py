"""The options that govern how a table is made ready, whichever method then analyses it."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

from factoscope.aliases import Label
from factoscope.core.solvers import SOLVERS
from factoscope.errors import DataError, require_choice
from factoscope.messages import say
from factoscope.tables.layout import Layout, Part

Step = Callable[[Layout, Part], Part]


@dataclass(frozen=True)
class Policy:
    """The first five are estimators' parameters of the same names; methods set the rest."""

    missing: str = "impute"
    missing_categories: str = "passive"
    unknown: str = "error"
    pool_rare: float = 0.0
    solver: str = "auto"
    imputation_rank: int | None = None
    imputes_numbers: bool = False  # by a rule that is fitted even on a complete table, rather than by EM
    clip: bool = True
    keeps_constants: bool = False
    crosses_levels: bool = True  # the active levels' covariances are needed, whatever the solver
    crosses_extras: bool = False  # so are those among the supplementary columns
    crosses_roughly: bool = False  # a long float32 table may be crossed in float32
    terms: tuple[Label, ...] = ()  # the supplementary columns that are classes, constraints or conditions
    terms_fill_gaps: bool = True
    steps: tuple[Step, ...] = ()  # what the method does to each block of rows, before anything is summed

    def __post_init__(self) -> None:
        require_choice("missing", self.missing, ("impute", "error", "drop"))
        require_choice("missing_categories", self.missing_categories, ("level", "passive", "impute"))
        require_choice("unknown", self.unknown, ("error", "ignore"))
        require_choice("solver", self.solver, SOLVERS)
        if not (isinstance(self.pool_rare, Real) and self.pool_rare >= 0):
            raise DataError(
                say(
                    "pool_rare must be a share of the rows or a count of them, not {pool_rare!r}.",
                    pool_rare=self.pool_rare,
                )
            )

"""A procedure is all that the workflow knows of one method. Each method's is in `procedures/`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from inspect import signature
from typing import TYPE_CHECKING, Any, ClassVar

import factoscope as fs
from factoscope.aliases import Weights
from factoscope.summary import Code, Part
from factoscope.workflow.column_roles import Candidates, Roles, Selection
from factoscope.workflow.input_table import InputTable
from factoscope.workflow.request import Request
from factoscope.workflow.study import Model

if TYPE_CHECKING:
    from factoscope.tables.correlation import Correlation

# The keyword parameters of an estimator, which checks them.
Parameters = Mapping[str, Any]


@dataclass(frozen=True)
class Design:
    """What is about to be fitted. `table` holds only the columns that take part."""

    table: InputTable
    roles: Roles
    weights: Weights = None
    weights_code: str | None = None
    matrix: "Correlation | None" = None  # fitted in place of the table's rows
    code: Sequence[str] = ()  # what follows the table's own code
    preamble: Sequence[Part] = ()  # what the summary says before the model's results


@dataclass(frozen=True)
class Choice:
    """The procedure to follow; and if it was left to us, the reason and other commands that may suit."""

    procedure: "Procedure"
    request: Request
    reason: str | None = None
    advice: Sequence[Code] = ()
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Procedure:
    """A method states its two names, adds a field for each option of its own, and overrides what differs.

    `given` holds the parameters that go to the estimator as they are. The workflow calls the methods in the
    order in which they stand here, and checks the table after `adapt`.
    """

    name: ClassVar[str]  # of its command
    estimator: ClassVar[str]  # a name in `factoscope`, so that it loads while the file is being read
    matrix_command: ClassVar[str] = "pca"  # the command to advise for a correlation matrix
    # What the checks on the table need to know.
    takes_measures: ClassVar[bool] = True  # whether active numbers are measurements, which a 999 would harm
    takes_counts: ClassVar[bool] = False  # or else counts, which cannot have gaps
    takes_distances: ClassVar[bool] = False  # whether the table may be a distance matrix
    expects_one_scale: ClassVar[bool] = False  # whether age and gender have no place among Likert items
    gathers_rows: ClassVar[bool] = False  # whether the model holds all its rows even from a streamed file
    tables_need_data: ClassVar[bool] = False  # whether some result tables are made from the table itself

    given: Parameters = field(default_factory=dict)

    def adapt(self, table: InputTable, request: Request) -> InputTable:
        """Check the table, or read it otherwise, in ways that suit this method alone."""
        return table

    def choose(self, table: InputTable, request: Request) -> Choice:
        return Choice(self, request)

    def select(self, candidates: Candidates, request: Request) -> Selection:
        """The active columns. By default they are the numbers, and categories are supplementary."""
        return Selection(candidates.numbers)

    def parameters(self, table: InputTable, roles: Roles) -> Parameters:
        """The estimator's. `table` still has all its columns."""
        return {**self.given, "supplementary": roles.supplementary or None}

    def refine(self, design: Design) -> Design:
        """A last step before the fit, which may look at all the rows."""
        return design

    def fitted_roles(self, model: Model, roles: Roles) -> Roles:
        """The roles, with any that only the fit could settle."""
        return roles

    @classmethod
    def build(cls, parameters: Parameters) -> Model:
        return getattr(fs, cls.estimator)(**parameters)

    @classmethod
    def parameter_names(cls) -> set[str]:
        return set(signature(getattr(fs, cls.estimator)).parameters)

"""A procedure is all that the workflow knows of one method. Each method's is in `procedures/`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from inspect import signature
from typing import TYPE_CHECKING, Any, ClassVar, cast

from factoscope.aliases import Label, Weights
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.registry import by_command
from factoscope.summary import Code, Part
from factoscope.workflow.column_roles import Candidates, Roles, Selection
from factoscope.workflow.input_table import InputTable
from factoscope.workflow.request import Request

if TYPE_CHECKING:
    import pandas as pd

    from factoscope.core.types import Flags
    from factoscope.model.interface import Subject
    from factoscope.model.ordination import Ordination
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
    whole: "pd.DataFrame | None" = None  # the rows and the columns of a study that fits only some of them
    held_out: "Flags | None" = None  # among those rows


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
    """A method states its name, adds a field for each option of its own, and overrides what differs.

    `given` holds the parameters that go to the estimator as they are. The workflow calls the methods in the
    order in which they stand here, and checks the table after `adapt`.
    """

    name: ClassVar[str]  # of its command
    matrix_command: ClassVar[str] = "pca"  # the command to advise for a correlation matrix
    # What the checks on the table need to know.
    takes_measures: ClassVar[bool] = True  # whether active numbers are measurements, which a 999 would harm
    takes_counts: ClassVar[bool] = False  # or else counts, which cannot have gaps
    takes_distances: ClassVar[bool] = False  # whether the table may be a distance matrix
    expects_one_scale: ClassVar[bool] = False  # whether age and gender have no place among Likert items
    gathers_rows: ClassVar[bool] = False  # whether the model holds all its rows even from a streamed file
    needs_memory: ClassVar[bool] = False  # whether a large file must not be streamed

    given: Parameters = field(default_factory=dict)

    def terms(self) -> Mapping[str, Sequence[Label]]:
        """Columns that have a role of the method's own, such as the classes, under that role's name."""
        return {}

    def adapt(self, table: InputTable, request: Request) -> InputTable:
        """Check the table, or read it otherwise, in ways that suit this method alone."""
        return table

    def choose(self, table: InputTable, request: Request) -> Choice:
        return Choice(self, request)

    def select(self, candidates: Candidates, request: Request) -> Selection:
        """The active columns. By default they are the numbers, and categories are supplementary."""
        return Selection(candidates.numbers, "supplementary" in self.parameter_names())

    def parameters(self, table: InputTable, roles: Roles) -> Parameters:
        """The estimator's. `table` still has all its columns."""
        return {**self.given, **({"supplementary": roles.supplementary} if roles.supplementary else {})}

    def refine(self, design: Design) -> Design:
        """A last step before the fit, which may look at all the rows."""
        return design

    def fitted_roles(self, model: "Ordination", roles: Roles) -> Roles:
        """The roles, with any that only the fit could settle."""
        return roles

    def before(self, design: Design) -> "list[Subject]":
        """Results that lead up to the model."""
        return []

    def after(self, model: "Ordination", design: Design, request: Request) -> "list[Subject]":
        """Results that follow from it, such as its tests."""
        return []

    @classmethod
    def of(cls, parameters: Parameters) -> "Procedure":
        """From the estimator's parameters alone, as a program gives them."""
        if unknown := min(parameters.keys() - cls.parameter_names(), default=None):
            raise DataError(
                say(
                    "{unknown} does not apply to {name}. Leave it out.",
                    unknown=unknown,
                    name=cls.method().__name__,
                )
            )
        return cls(parameters)

    @classmethod
    def method(cls) -> "type[Ordination]":
        return cast("type[Ordination]", by_command(cls.name).load())

    @classmethod
    def parameter_names(cls) -> set[str]:
        return set(signature(cls.method()).parameters)


def procedure_of(command: str) -> type[Procedure]:
    """A method that has no procedure of its own gets the default of each step."""
    if not (home := by_command(command).procedure):
        return type("PlainProcedure", (Procedure,), {"name": command})
    module, name = home.split(".")
    return getattr(import_module(f"factoscope.workflow.procedures.{module}"), name)

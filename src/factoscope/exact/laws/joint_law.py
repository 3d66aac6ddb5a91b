"""The joint law of two discrete variables."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import narwhals as nw
import numpy as np
import pandas as pd
import sympy as sp
from numpy.typing import DTypeLike

import factoscope
from factoscope.errors import DataError, warn
from factoscope.exact import size_limits
from factoscope.exact.exact_values import (
    Number,
    Numbers,
    Outcome,
    TableLike,
    are_categories,
    exact,
    exact_table,
    in_order,
    is_missing,
    outcome,
    outcomes,
    symbols_among,
    symbols_in,
)
from factoscope.exact.laws import construction
from factoscope.exact.laws.construction import Support
from factoscope.exact.laws.distribution import Distribution
from factoscope.exact.laws.independence import Independence, independence
from factoscope.exact.laws.law import Law
from factoscope.exact.laws.law_steps import verdict
from factoscope.exact.laws.questions import ByValue, value_of
from factoscope.exact.laws.random_variables import RandomVariables, variable_names
from factoscope.exact.laws.sample_spaces import Finite, Space
from factoscope.exact.laws.solver import Solver
from factoscope.exact.laws.user_functions import Quantity
from factoscope.exact.laws.written_sums import equal
from factoscope.exact.syntax.vocabulary import Operator, is_event
from factoscope.exact.time_limit import time_limit
from factoscope.messages import say

if TYPE_CHECKING:
    from factoscope.methods.ca import CA

Cells: TypeAlias = TableLike | Mapping[tuple[Number, Number], Number]
LawLike: TypeAlias = Law | Mapping[Number, Number]

_NAMES = ("X", "Y")


class JointLaw(Distribution):
    """The law of (X, Y), from a table with a row for each value of X and a column for each value of Y.

    Cells are integers, fractions, decimals, SymPy values or text such as "17/60" and "p(1 - p)".
    Without `x` and `y`, the values are a data frame's labels, or 0, 1, 2, …. A dictionary {(x, y): p}
    stands for a table too.
    `solve_for` names a normalising constant, and `names` the variables.

    >>> from factoscope.exact import JointLaw
    >>> law = JointLaw([["1/20", 0.25, 0], ["17/60", 0.25, "1/6"]], x=[0, 1], y=[0, 1, 2])
    >>> law.expectation(lambda x, y: x * y), law.covariance(), law.is_independent()
    (7/12, 0, False)
    >>> law.conditional("x", given=1)[0], law.probability("X < Y")
    (1/2, 5/12)
    """

    size = 2

    @time_limit()
    def __init__(
        self,
        table: Cells,
        x: Numbers | None = None,
        y: Numbers | None = None,
        *,
        solve_for: str | sp.Symbol | None = None,
        names: Sequence[str] = _NAMES,
    ) -> None:
        space, self.constant = construction.validated(_tabled(table, x, y), solve_for)
        self.variables = RandomVariables(space, variable_names(names, 2))

    @classmethod
    def _named(
        cls, space: Space, names: Sequence[str], constant: construction.Constant | None = None
    ) -> Self:
        return cls._on(RandomVariables(space, variable_names(names, 2)), constant)

    @classmethod
    @time_limit()
    def from_counts(
        cls,
        counts: Cells,
        x: Numbers | None = None,
        y: Numbers | None = None,
        *,
        names: Sequence[str] = _NAMES,
    ) -> Self:
        """The frequencies of a table of counts."""
        table = _tabled(counts, x, y)
        if found := construction.negative_mass(table):
            raise DataError(
                say(
                    "The count at {found} is {found_2}. Give counts of 0 or more.",
                    found=found[0],
                    found_2=found[1],
                )
            )
        if (total := sp.Add(*table.masses.values())) == 0:
            raise DataError(say("The counts sum to 0. Give at least one observation."))
        masses = ((point, count / total) for point, count in table.masses.items())
        return cls._named(Finite.collect(masses, table.values), names)

    @classmethod
    def from_data(
        cls, x: Numbers | TableLike, y: Numbers | None = None, *, names: Sequence[str] = _NAMES
    ) -> Self:
        """The frequencies of the pairs in two columns of observations, or in one table of two columns."""
        if y is None:
            frame = nw.from_native(x, eager_only=True, pass_through=True)
            pairs = pd.DataFrame(
                frame.to_pandas()
                if isinstance(frame, nw.DataFrame) and not isinstance(x, pd.DataFrame)
                else x
            )
            if pairs.shape[1] != 2:
                raise DataError(
                    say(
                        "The observations have {shape} columns. Give two, for X and for Y.",
                        shape=pairs.shape[1],
                    )
                )
            x, y = pairs.iloc[:, 0], pairs.iloc[:, 1]
        first, second = _observations(x), _observations(y)
        if len(first) != len(second) or not len(first):
            raise DataError(
                say(
                    "X has {count} observations and Y has {count_2}. Give columns of one length.",
                    count=len(first),
                    count_2=len(second),
                )
            )
        return cls.from_counts(Counter(zip(first, second, strict=True)), names=names)

    @classmethod
    @time_limit()
    def from_formula(
        cls,
        formula: Quantity,
        x: Support,
        y: Support,
        *,
        solve_for: str | sp.Symbol | None = None,
        names: Sequence[str] = _NAMES,
    ) -> Self:
        """P(X = x, Y = y) by a formula in x and y. A support is a list, or whole numbers such as "1..n",
        "0..oo" or, for Y, "1..x".

        >>> from factoscope.exact import JointLaw
        >>> JointLaw.from_formula("a / (2^(x + 1) y!)", x="0..oo", y="0..oo", solve_for="a").constants
        {'a': exp(-1)}
        """
        space = construction.from_formula(formula, [x, y], variable_names(names, 2))
        space, constant = construction.validated(space, solve_for)
        return cls._named(space, names, constant)

    @classmethod
    @time_limit()
    def from_function(cls, law: LawLike, function: Quantity, *, names: Sequence[str] = _NAMES) -> Self:
        """The law of (X, g(X))."""
        first = _as_law(law).variables
        if first.names == ("X",):
            first = replace(first, names=variable_names(names, 2)[:1])
        return cls._named(first.space.image(lambda value: value, first.function(function)), names)

    @classmethod
    @time_limit()
    def from_conditional(
        cls,
        law: LawLike,
        conditional: Callable[[Outcome], LawLike] | Mapping[Number, LawLike],
        *,
        names: Sequence[str] = _NAMES,
    ) -> Self:
        """From the law of X, and a function or a dictionary that gives the law of Y for each value of X.

        >>> from factoscope.exact import JointLaw, Law
        >>> JointLaw.from_conditional(Law.uniform(1, "n"), lambda x: Law.uniform(1, x)).probability("X = Y")
        harmonic(n)/n
        """
        first = _as_law(law).variables
        if not isinstance(conditional, Mapping):
            return cls._named(
                construction.compound(first.space, lambda value: _as_law(conditional(value)).space), names
            )
        laws = {first.value(value, 0): _as_law(second).space for value, second in conditional.items()}
        if missing := [value for (value,), _ in first.table.possible if value not in laws]:
            raise DataError(
                say(
                    "There is no conditional law for X = {missing}. Give one for each value.",
                    missing=missing[0],
                )
            )
        return cls._named(construction.compound(first.space, laws.__getitem__), names)

    @property
    def x(self) -> list[Outcome]:
        """The values of X, in a finite law."""
        return list(self.variables.table.values[0])

    @property
    def y(self) -> list[Outcome]:
        """The values of Y, in a finite law."""
        return list(self.variables.table.values[1])

    @property
    def table(self) -> sp.Matrix:
        """The probabilities of a finite law, with a row for each value of X."""
        return sp.Matrix([[self.space.mass((x, y)) for y in self.y] for x in self.x])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return self.to_frame(exact=False).to_numpy(dtype)

    @time_limit()
    def __getitem__(self, cell: tuple[Number, Number]) -> sp.Expr:
        """P(X = x, Y = y), as `law[x, y]`."""
        x, y = cell
        return self.space.mass((self.variables.value(x, 0), self.variables.value(y, 1)))

    @time_limit()
    def marginal(self, variable: str) -> Law:
        """The law of a variable, by its name; "x" and "y" also mean the rows and the columns."""
        return Law._on(self.variables.margin(self.variables.index(variable)))

    @time_limit()
    def conditional(self, variable: str, given: Quantity) -> Law:
        """The law of a variable, knowing the other's value, or an event."""
        index = self.variables.index(variable)
        return Law._on(self._knowing(1 - index, given).margin(index))

    @time_limit()
    def conditional_expectation(self, variable: str, given: Quantity | None = None) -> sp.Expr | ByValue:
        """The mean of a variable, knowing the other's value. Without `given`: a dictionary by value, or
        for a formula an expression in that value."""
        if given is not None:
            return self.conditional(variable, given).expectation()
        index, both = self.variables.index(variable), self.variables.variables
        asked = Operator.of("E", [both[index]], sp.Tuple(both[1 - index]))
        return value_of(asked, Solver(self.variables, explains=False))

    @time_limit()
    def transform(self, x: Quantity, y: Quantity, *, names: Sequence[str] = _NAMES) -> Self:
        """The joint law of two functions of (X, Y)."""
        return self._named(self.space.image(self.variables.function(x), self.variables.function(y)), names)

    @time_limit()
    def independence(self) -> Independence:
        """The verdict, with a cell that disproves independence if there is one."""
        return independence(self.space)

    def is_independent(self) -> bool | None:
        """True or False when proved. Otherwise None, with a warning that says why."""
        found = self.independence()
        if found.holds is None:
            warn([verdict(found, self.variables.variables)])
        return found.holds

    def to_frame(self, exact: bool = True) -> pd.DataFrame:
        """The table of probabilities, as SymPy values, or else as floats."""
        table = self.table
        if not exact and (symbols := table.free_symbols):
            raise DataError(
                say(
                    "The table holds the symbol {name}. Give it a value by subs().",
                    name=min(map(str, symbols)),
                )
            )
        rows, columns = (
            pd.Index(map(_label, self.x), name=self.names[0]),
            pd.Index(map(_label, self.y), name=self.names[1]),
        )
        return pd.DataFrame(table.tolist(), rows, columns, dtype=object).astype(object if exact else float)

    def ca(self, **options: Any) -> "CA":
        """The fitted correspondence analysis of a finite numeric law. `options` are those of `CA`."""
        return factoscope.CA(**options).fit(self.to_frame(exact=False))

    def _knowing(self, index: int, given: Quantity) -> RandomVariables:
        law = self.variables
        if callable(given) and not isinstance(given, sp.Basic):
            return law.given(given)
        if isinstance(given, str) and re.search(
            r"[=<>≤≥≠∈]|\s(in|is|est|dans|pair|even|odd|impair)\b", given
        ):
            if not (law.has_categories(index) and given.strip() in law.table.values[index]):
                return law.given(given)
        elif isinstance(given, sp.Basic) and is_event(given):
            return law.given(given)
        value = law.value(given, index)
        if isinstance(law.space, Finite) and law.space.marginal(index).masses.get((value,), 0) == 0:
            raise DataError(
                say(
                    "P({name} = {value}) is 0. Condition on a value that can occur.",
                    name=law.names[index],
                    value=value,
                )
            )
        if isinstance(law.space, Finite):
            return replace(law, space=law.space.given(lambda *point: sp.Integer(point[index] == value)))
        return law.declaring(symbols_in([value])).given(equal([law.variables[index]], [value]))


def _as_law(law: LawLike) -> Law:
    return law if isinstance(law, Law) else Law(law)


def _label(value: Outcome) -> int | str:
    return int(value) if isinstance(value, sp.Integer) else str(value)


def _observations(column: Any) -> Sequence[Hashable]:
    """NumPy's own scalars keep the digits of a float32, where Python's would add some."""
    series = nw.from_native(column, series_only=True, pass_through=True)
    return list(series.to_numpy() if isinstance(series, nw.Series) else column)


def _recoding(observed: Iterable[Hashable]) -> dict[Hashable, Outcome]:
    distinct = list(dict.fromkeys(observed))
    if any(is_missing(value) and not (isinstance(value, str) and value.strip()) for value in distinct):
        raise DataError(say("An observation is missing. Drop the incomplete rows first."))
    if are_categories(distinct):
        return {value: str(value).strip() for value in sorted(distinct, key=str)}
    return {value: outcome(value, "An observation") for value in distinct}


def _from_cells(cells: Mapping[Any, Any], x: Numbers | None, y: Numbers | None) -> Finite:
    """A cell that is left out has probability 0."""
    size_limits.require_at_most(len(cells), size_limits.MOST_CELLS, say("cells"))
    if x is not None or y is not None or any(len(pair) != 2 for pair in cells):
        raise DataError(
            say("A dictionary of cells holds its own values. Write {{(x, y): p}}, without x and y.")
        )
    first, second = (_recoding(values) for values in zip(*cells, strict=True))
    symbols = symbols_among(list(cells.values()))
    masses = (
        ((first[left], second[right]), exact(mass, f"At {left}, {right}", symbols))
        for (left, right), mass in cells.items()
    )
    return Finite.collect(masses, [in_order(codes.values()) for codes in (first, second)])


def _tabled(table: Cells, x: Numbers | None, y: Numbers | None) -> Finite:
    if isinstance(table, Mapping) and table and all(isinstance(key, tuple) for key in table):
        return _from_cells(table, x, y)
    given = exact_table(table, size_limits.MOST_CELLS, size_limits.MOST_CELLS)
    sides = (
        (x, given.row_labels, len(given.cells), "rows"),
        (y, given.column_labels, len(given.cells[0]), "columns"),
    )
    values = []
    for name, (chosen, labels, count, what) in zip("XY", sides, strict=True):
        values.append(outcomes((labels or range(count)) if chosen is None else chosen, name))
        if len(values[-1]) != count:
            raise DataError(
                say(
                    "The table has {count} {what}, for {count_2} values of {name}. Give one for each.",
                    count=count,
                    what=what,
                    count_2=len(values[-1]),
                    name=name,
                )
            )
    cells = (cell for row in given.cells for cell in row)
    return Finite.collect(zip(product(*values), cells, strict=True), values)

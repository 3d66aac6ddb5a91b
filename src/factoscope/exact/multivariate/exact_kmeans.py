"""k-means, with each assignment and each centre."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import sympy as sp
from sympy import ImmutableMatrix

from factoscope.errors import DataError, warn
from factoscope.exact import size_limits
from factoscope.exact.exact_values import Numbers, TableLike, items
from factoscope.exact.multivariate import exact_inputs as inputs
from factoscope.exact.multivariate.exact_figures import Cloud, classes
from factoscope.exact.multivariate.exact_inputs import Labelled
from factoscope.exact.solutions.notation import Formula, bracketed, equalities, joined, products, with_decimal
from factoscope.exact.solutions.solution_blocks import Block, Heading, labelled
from factoscope.exact.solutions.worked_solution import Worked
from factoscope.exact.time_limit import time_limit
from factoscope.messages import listed, say

_MOST_TERMS_WRITTEN = 12


@dataclass(frozen=True)
class Round:
    """The squared `distances` from the points to the last centres, the classes, and their new `centers`."""

    distances: ImmutableMatrix
    labels: list[int]
    centers: ImmutableMatrix

    def members(self, label: int) -> list[int]:
        return [point for point, own in enumerate(self.labels) if own == label]


@dataclass(frozen=True, repr=False)
class ExactKMeans(Worked):
    """A partition, with the `rounds` that led to it from the centres at the `start`. Inertias have the
    divisor n.

    >>> from factoscope import exact
    >>> result = exact.kmeans([0, 2, 10], centers=[0, 2])
    >>> result.within_inertia, result.between_inertia
    (2/3, 18)
    """

    points: Labelled
    start: ImmutableMatrix
    rounds: list[Round]
    notes: list[str]

    @property
    def labels(self) -> list[int]:
        """The class of each point, numbered from 0 as the centres were given."""
        return self.rounds[-1].labels

    @property
    def centers(self) -> ImmutableMatrix:
        """A row for each class."""
        return self.rounds[-1].centers

    @property
    def within_inertia(self) -> sp.Expr:
        return sum(self._within(self.rounds[-1])) / len(self.labels)

    @property
    def between_inertia(self) -> sp.Expr:
        return sum(size * gap for size, gap in self._between(self.rounds[-1])) / len(self.labels)

    @property
    def total_inertia(self) -> sp.Expr:
        return sum(_squared_distances(self.points.cells, _mean(self.points.cells))) / len(self.labels)

    def __repr__(self) -> str:
        return f"ExactKMeans(labels={self.labels}, centers={self.centers.tolist()})"

    def solution(self) -> tuple[str, Iterable[Block]]:
        return say("k-means, step by step"), self._blocks()

    def _within(self, turn: Round) -> list[sp.Expr]:
        distances = _squared_distances(self.points.cells, turn.centers)
        return [distances[cell] for cell in enumerate(turn.labels)]

    def _between(self, turn: Round) -> list[tuple[sp.Expr, sp.Expr]]:
        gaps = _squared_distances(turn.centers, _mean(self.points.cells))
        return [(sp.Integer(turn.labels.count(label)), gap) for label, gap in enumerate(gaps)]

    def _blocks(self) -> Iterator[Block]:
        points, last = self.points, self.rounds[-1]
        yield Heading(say("The points and the first centres"))
        yield labelled("", points.rows, points.columns, points.cells.tolist())
        yield from (
            Formula(f"g{label} = ({{}})", joined(", ", row))
            for label, row in enumerate(self.start.tolist(), 1)
        )
        yield say("Each point goes to the nearest centre. Each centre then moves to the mean of its class.")
        for number, turn in enumerate(self.rounds, 1):
            yield Heading(say("Round {number}", number=number))
            yield from self._assignment(turn)
            if turn is last:
                yield say("No point has changed class: the partition is final.")
            else:
                yield from self._centres(turn)
        yield Heading(say("Inertia within and between classes"))
        yield say("Each point has the weight 1/n. Times n, these inertias are sums of squares.")
        count, within = len(self.labels), self._within(last)
        terms = joined(" + ", map(bracketed, within)) if count <= _MOST_TERMS_WRITTEN else sum(within)
        yield Formula("g = ({})", joined(", ", _mean(points.cells)))
        yield Formula(
            "{} = ({})/{} = {}", say("inertia within"), terms, count, with_decimal(self.within_inertia)
        )
        between = products(self._between(last))
        yield Formula(
            "{} = ({})/{} = {}", say("inertia between"), between, count, with_decimal(self.between_inertia)
        )
        both = joined(" + ", [self.within_inertia, self.between_inertia])
        yield Formula("{} = {}", say("total inertia"), equalities(both, with_decimal(self.total_inertia)))
        if points.cells.cols <= 2:
            yield classes(list(self._clouds()), points.columns)
        yield from (say("Note: {note}", note=note) for note in self.notes)

    def _assignment(self, turn: Round) -> Iterator[Block]:
        rows, names = turn.distances.tolist(), self.points.rows
        heads = [Formula(f"d²(g{label + 1})") for label in range(self.start.rows)]
        cells = ([*row, Formula(f"C{label + 1}")] for row, label in zip(rows, turn.labels, strict=True))
        yield labelled("", names, [*heads, say("class")], cells)
        if tied := [name for name, row in zip(names, rows, strict=True) if row.count(min(row)) > 1]:
            yield say(
                "There is a tie for {names}: the first of the nearest centres is taken.", names=listed(tied)
            )

    def _centres(self, turn: Round) -> Iterator[Block]:
        for label, centre in enumerate(turn.centers.tolist(), 1):
            names = ", ".join(self.points.rows[point] for point in turn.members(label - 1))
            members = f"{{{names}}}" if names else Formula("∅")
            yield Formula(f"C{label} = {{}},  g{label} = ({{}})", members, joined(", ", centre))
        within = sum(self._within(turn)) / len(turn.labels)
        sides = (
            say("inertia within"),
            with_decimal(within),
            say("inertia between"),
            with_decimal(self.total_inertia - within),
        )
        yield Formula("{} = {},  {} = {}", *sides)

    def _clouds(self) -> Iterator[Cloud]:
        for label in sorted(set(self.labels)):
            members = self.rounds[-1].members(label)
            names = [self.points.rows[point] for point in members]
            yield Cloud(f"C{label + 1}", names, self.points.cells[members, :], label)
            yield Cloud("", [f"g{label + 1}"], self.centers[label, :], label, passive=True)


@time_limit()
def kmeans(points: TableLike | Numbers, centers: TableLike | Numbers) -> ExactKMeans:
    """Assign the points and move the centres, until nothing changes.

    `centers` has a row for each first centre, or else names points by their labels. A point that is as
    near to two centres goes to the first, and a centre with no point stays where it is.

    >>> from factoscope import exact
    >>> result = exact.kmeans([[0, 0], [0, 1], [4, 0], [5, 0]], centers=[[0, 0], [0, 1]])
    >>> result.labels, result.centers
    ([1, 1, 0, 0], Matrix([
    [9/2,   0],
    [  0, 1/2]]))
    """
    given = inputs.read_points(points, size_limits.MOST_ROWS)
    if not inputs.is_table(centers):
        centers = items(centers, size_limits.MOST_COLUMNS, "centres")
        if all(isinstance(each, str) and each in given.rows for each in centers) and given.is_labelled:
            centers = given.cells[[given.rows.index(each) for each in centers], :]
    start = ImmutableMatrix(inputs.read_like(inputs.as_rows(centers), given, "The centres").cells)
    size_limits.require_at_most(start.rows, size_limits.MOST_COLUMNS, say("centres"))
    if not 1 <= start.rows <= len(given.rows) or len(set(map(tuple, start.tolist()))) < start.rows:
        raise DataError(say("Give from 1 to {count} centres, all different.", count=len(given.rows)))
    rounds, current = list[Round](), start
    while len(rounds) < 2 or rounds[-1].labels != rounds[-2].labels:
        size_limits.require_at_most(len(rounds) + 1, size_limits.MOST_ROUNDS, say("rounds of k-means"))
        distances = _squared_distances(given.cells, current)
        turn = Round(distances, [row.index(min(row)) for row in distances.tolist()], current)
        groups = enumerate(map(turn.members, range(start.rows)))
        current = ImmutableMatrix(
            [_mean(given.cells[own, :]) if own else current[at, :] for at, own in groups]
        )
        rounds.append(Round(distances, turn.labels, current))
    empty = [f"C{at + 1}" for at in range(start.rows) if not all(turn.members(at) for turn in rounds)]
    notes: list[str] = (
        [say("A centre with no point stays where it is: {names}.", names=listed(empty))] if empty else []
    )
    warn(notes)
    return ExactKMeans(given, start, rounds, notes)


def _mean(points: sp.Matrix) -> sp.Matrix:
    return (sp.ones(1, points.rows) * points / points.rows).expand()


def _squared_distances(points: sp.Matrix, centres: sp.Matrix) -> ImmutableMatrix:
    def between(point: list[sp.Expr], centre: list[sp.Expr]) -> sp.Expr:
        total = sp.Add(*((x - y) ** 2 for x, y in zip(point, centre, strict=True)))
        return total if total.is_Rational else total.expand()

    return ImmutableMatrix([[between(point, each) for each in centres.tolist()] for point in points.tolist()])

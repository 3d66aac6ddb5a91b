"""Whether constraints, classes or a second table explain more than they would with the rows shuffled."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from factoscope.aliases import Label, TableLike, Weights
from factoscope.core.permutations import Design, PseudoF, Shuffler, co_inertia, narrowed
from factoscope.core.types import Floats, Integers
from factoscope.errors import DataError, require_choice, require_count
from factoscope.messages import listed, say
from factoscope.model.account import Account, Finding, ResultTable, Section
from factoscope.model.interface import HoldsModel, Model, Result, require_model
from factoscope.model.wording import named
from factoscope.tables.containers import open_frame
from factoscope.tables.frames import Frame
from factoscope.tables.layout import find_columns

SIGNIFICANT = 0.05
MOST_PERMUTATIONS = 1_000_000


@dataclass(frozen=True, eq=False, repr=False)
class PermutationTest(Result):
    """What `permutation_test` gives.

    Attributes
    ----------
    statistic, pvalue : the pseudo-F of all the constraints, or a co-inertia's RV, and its p-value.
    r2 : the share of the whole inertia that they explain; for a co-inertia, its RV.
    by_axis, by_term : `df`, `r2`, `F` and `pvalue` for each, or None where they were not asked for.
    """

    statistic: float
    pvalue: float
    r2: float
    n_permutations: int
    degrees: tuple[int, int] | None = None  # of a pseudo-F
    by_axis: pd.DataFrame | None = None
    by_term: pd.DataFrame | None = None
    is_stratified: bool = False

    @property
    def table(self) -> pd.DataFrame:
        """The overall test, and then those by term and by axis."""
        if self.degrees is None:
            return pd.DataFrame({"RV": self.statistic, "pvalue": self.pvalue}, [say("all")])
        first = {"df": self.degrees[0], "r2": self.r2, "F": self.statistic, "pvalue": self.pvalue}
        return pd.concat([pd.DataFrame(first, pd.Index([say("all")], object)), self.by_term, self.by_axis])

    def account(self, data: TableLike | None = None) -> Account:
        caption = say("Tests by {count:,} permutations", count=self.n_permutations)
        section = Section(
            "permutations", [ResultTable("permutation_tests", self.table.copy, caption, True)], caption
        )
        methods = [shuffling(self.n_permutations, self.is_stratified)]
        return Account(say("Permutation test"), (), [section], tuple(self._findings()), methods)

    def _findings(self) -> Iterator[Finding]:
        p = permutation_p(self.pvalue)
        if self.degrees is None:
            result: str = say("RV = {value:.2f}, {p}", value=self.statistic, p=p)
        else:
            result = pseudo_f(self.statistic, self.degrees, self.pvalue)
        if self.pvalue > SIGNIFICANT:
            text = say(
                "Shuffled rows often give as strong a link, so that there is no evidence of one ({result}).",
                result=result,
            )
            yield Finding(text, "test")
            return
        yield Finding(say("The link is stronger than shuffled rows give ({result}).", result=result), "test")
        if self.by_term is not None and len(self.by_term) > 1:
            for name, line in self.by_term.iterrows():
                fields = {"name": named(name), "share": line["r2"], "p": permutation_p(line["pvalue"])}
                if line["pvalue"] <= SIGNIFICANT:
                    text = say("{name} explains {share:.1%} beyond the terms before it ({p}).", **fields)
                else:
                    text = say(
                        "{name} adds nothing clear to the terms before it ({share:.1%}, {p}).", **fields
                    )
                yield Finding(text, "test", None, (name,))
        if self.by_axis is not None and len(self.by_axis) > 1:
            names = listed(self.by_axis.index[self.by_axis["pvalue"] <= SIGNIFICANT])
            text = say("Axes that pass their own permutation test: {names}.", names=names or say("none"))
            yield Finding(text, "test")


def permutation_test(
    model: Model | HoldsModel,
    data: TableLike,
    n_permutations: int = 999,
    *,
    by: Literal["axis", "term", "both"] | None = None,
    strata: Label | ArrayLike = None,
    sample_weight: Weights = None,
    random_state: int | None = 0,
) -> PermutationTest:
    """Test an RDA, a canonical CA, a between-class or a discriminant analysis, or a co-inertia analysis.

    Parameters
    ----------
    data : the table that was fitted.
    by : also test each kept axis beyond those before it, each constraint beyond those before it, or both.
    strata : a column, or a label for each row. Rows are then shuffled only within their stratum.
    sample_weight : as given to `fit`, if the model no longer holds its rows.

    Examples
    --------
    >>> import factoscope as fs
    >>> meadows = fs.read_table("examples/dune.csv").drop(columns=["moisture", "use", "manure"])
    >>> cca = fs.CanonicalCA(constraints=["soil_depth", "management"]).fit(meadows)
    >>> test = fs.permutation_test(cca, meadows, by="term")
    >>> round(test.statistic, 2), test.pvalue < 0.01
    (2.19, True)
    """
    analysis = require_model(model, "permutation_test").ordination()
    require_count("n_permutations", n_permutations, most=MOST_PERMUTATIONS)
    require_choice("by", by, (None, "axis", "term", "both"))
    whole = data
    weights = analysis.row_weights() if sample_weight is None else sample_weight
    if isinstance(data, pd.DataFrame) and analysis.seen_columns().named:
        # Neither a column of strata nor one of weights may pass for an active one.
        data = data.loc[
            :, data.columns.isin([*analysis.declared_names(), weights if isinstance(weights, str) else None])
        ]
    design, labels = analysis.permutation_design(data, weights)
    blocks = None if strata is None else row_codes(open_frame(whole), strata, labels, "strata")[0]
    if design.repeats is not None:
        rows = np.repeat(np.arange(len(labels)), np.rint(design.repeats).astype(int))
        shares, blocks = np.full(len(rows), 1 / len(rows)), None if blocks is None else blocks[rows]
        design = replace(
            design, responses=design.responses[rows], predictors=design.predictors[rows], shares=shares
        )
    shuffler = Shuffler(len(design.shares), n_permutations, seed_of(random_state), blocks)
    if design.symmetric:
        if by is not None:
            raise DataError(say("A co-inertia has one test alone, of its RV. Leave out `by`."))
        return _test_of_rv(design, shuffler)
    return _tests_of_f(design, shuffler, by, analysis.kept_axes().names())


def row_codes(
    frame: Frame, given: Label | ArrayLike, labels: pd.Index, option: str
) -> tuple[Integers, pd.Index]:
    """For the frame's rows of these `labels`, the codes of a column or of given labels; and what they
    code."""
    if isinstance(given, str | int):
        position = int(find_columns(frame.names, [given], option)[0])
        values = frame.series(position).rename(frame.names[position])
    else:
        values = pd.Series(given)
        if isinstance(given, pd.Series) and frame.labels.is_unique and frame.labels.isin(given.index).all():
            values = values.loc[frame.labels]
    if len(values) != frame.n_rows or (len(labels) < frame.n_rows and not frame.labels.is_unique):
        raise DataError(
            say(
                "{option} is a column, or one label for each of the {n_rows:,} rows, which must have "
                "distinct names.",
                option=option,
                n_rows=frame.n_rows,
            )
        )
    values = values if len(labels) == frame.n_rows else values.iloc[frame.labels.get_indexer(labels)]
    codes, found = pd.factorize(values, sort=True)
    if codes.min() < 0:
        raise DataError(
            say(
                "Row {label!r} has no value for {option}. Give it one, or leave it out.",
                label=labels[codes.argmin()],
                option=option,
            )
        )
    return codes, pd.Index(list(found), name=values.name)


def seed_of(random_state: int | None) -> int:
    return int(np.random.default_rng(random_state).integers(2**32))


def permutation_p(value: float) -> str:
    """It is never under one over the number of permutations, and so is given as it is."""
    return say("p = {value:.3g}", value=float(value))


def pseudo_f(statistic: float, degrees: tuple[int, int], pvalue: float) -> str:
    return say(
        "pseudo-F({first}; {second}) = {value:,.2f}, {p}",
        first=degrees[0],
        second=degrees[1],
        value=statistic,
        p=permutation_p(pvalue),
    )


def shuffling(count: int, is_stratified: bool) -> str:
    if is_stratified:
        return say(
            "The p-values come from {count:,} permutations of the rows within their strata.", count=count
        )
    return say("The p-values come from {count:,} permutations of the rows.", count=count)


def _test_of_rv(design: Design, shuffler: Shuffler) -> PermutationTest:
    first, second = narrowed(design.predictors), narrowed(design.responses)
    observed, pvalue = shuffler.p_value(co_inertia(first, second, design.shares), first.shape[1])
    sizes = [np.linalg.norm((table.T * design.shares) @ table) for table in (first, second)]
    rv = observed / float(np.prod(sizes))
    return PermutationTest(rv, pvalue, rv, shuffler.count, is_stratified=shuffler.strata is not None)


def _tests_of_f(design: Design, shuffler: Shuffler, by: str | None, axes: pd.Index) -> PermutationTest:
    responses, shares, (basis, degrees) = narrowed(design.responses), design.shares, design.basis()
    held, width, left = int(degrees[0]), int(degrees[1:].sum()), len(basis) - basis.shape[1]
    if left < 1:
        raise DataError(
            say("The classes or the constraints leave no degree of freedom to test them against.")
        )
    total = shares @ ((responses - shares @ responses) ** 2).sum(axis=1)

    def tested(columns: Floats, start: int, count: int, by_axis: bool = False) -> dict[str, float]:
        test = PseudoF.of(responses, shares, columns, start, count, by_axis)
        statistic, pvalue = shuffler.p_value(test, test.width + test.width * responses.shape[1] // len(basis))
        explained = test.inertias(np.arange(len(basis))[None])[0][0]
        return {"df": count, "r2": float(explained / total), "F": statistic, "pvalue": pvalue}

    whole, by_term, by_axis = tested(basis, held, width), None, None
    if by in ("term", "both"):
        terms = zip(design.terms, np.cumsum(degrees)[:-1].tolist(), degrees[1:].tolist(), strict=True)
        lines = {name: tested(basis, start, count) for name, start, count in terms if count}
        by_term = pd.DataFrame(list(lines.values()), pd.Index(list(lines), object, tupleize_cols=False))
    if by in ("axis", "both"):
        turn = np.linalg.svd(
            (basis[:, held:].T * shares) @ responses, full_matrices=width > responses.shape[1]
        )[0]
        turned = np.hstack([basis[:, :held], basis[:, held:] @ turn])
        by_axis = pd.DataFrame([tested(turned, held + at, 1, True) for at in range(len(axes))], axes)
        by_axis["pvalue"] = by_axis["pvalue"].cummax()  # an axis cannot be real unless those before it are
    figures = (whole["F"], whole["pvalue"], whole["r2"], shuffler.count)
    return PermutationTest(*figures, (width, left), by_axis, by_term, shuffler.strata is not None)

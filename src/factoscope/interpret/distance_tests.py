"""PERMANOVA (Anderson, 2001), and the test of equal dispersions that goes with it (Anderson, 2006)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from factoscope.aliases import ColumnList, Label, TableLike, as_list
from factoscope.choices import Missing
from factoscope.core.distance_anova import between_groups, distances_to_medians
from factoscope.core.permutations import Shuffler
from factoscope.core.principal_coordinates import inner_products
from factoscope.errors import DataError, require_count, warn
from factoscope.interpret.permutation_tests import (
    MOST_PERMUTATIONS,
    SIGNIFICANT,
    pseudo_f,
    row_codes,
    seed_of,
    shuffling,
)
from factoscope.messages import listed, say
from factoscope.methods.distance_table import DistanceTable, distance_name
from factoscope.model.account import Account, Finding, ResultTable, Section
from factoscope.model.interface import Result
from factoscope.model.wording import named
from factoscope.tables.opening import open_source


@dataclass(frozen=True)
class Dispersion:
    """The F `statistic` of the rows' distances to their own group's median, and its `pvalue`."""

    statistic: float
    pvalue: float


@dataclass(frozen=True, eq=False, repr=False)
class Permanova(Result):
    """What `permanova` gives.

    Attributes
    ----------
    statistic, pvalue : the pseudo-F of the groups, and its p-value.
    r2 : the share of the sum of squared distances that lies between the groups.
    dispersion : the test that the groups are equally spread.
    groups : each group's `rows`, and their mean `distance` to its median.
    """

    statistic: float
    pvalue: float
    r2: float
    dispersion: Dispersion
    groups: pd.DataFrame
    distance: str
    n_permutations: int
    is_stratified: bool
    notes: tuple[str, ...]

    @property
    def degrees(self) -> tuple[int, int]:
        return len(self.groups) - 1, int(self.groups["rows"].sum()) - len(self.groups)

    @property
    def table(self) -> pd.DataFrame:
        """The two tests."""
        lines = [
            (self.r2, self.statistic, self.pvalue),
            (np.nan, self.dispersion.statistic, self.dispersion.pvalue),
        ]
        names = pd.Index([say("centroids"), say("dispersions")], object)
        return pd.DataFrame(lines, names, ["r2", "F", "pvalue"])

    def account(self, data: TableLike | None = None) -> Account:
        tables = [
            ResultTable(
                "permanova",
                self.table.copy,
                say("Tests by {count:,} permutations", count=self.n_permutations),
                True,
            ),
            ResultTable("dispersions", self.groups.copy, say("Mean distance to the group's median"), True),
        ]
        method = say(
            "The groups were compared by PERMANOVA on {distance}, and their dispersions by the rows' "
            "distances to their medians.",
            distance=distance_name(self.distance),
        )
        methods = [method, shuffling(self.n_permutations, self.is_stratified)]
        return Account(
            "PERMANOVA",
            (),
            [Section("permanova", tables, "PERMANOVA")],
            tuple(self._findings()),
            methods,
            self.notes,
        )

    def _findings(self) -> Iterator[Finding]:
        name = self.groups.index.name
        fields = {"name": named(name or "by"), "result": pseudo_f(self.statistic, self.degrees, self.pvalue)}
        spread = pseudo_f(self.dispersion.statistic, self.degrees, self.dispersion.pvalue)
        if self.pvalue <= SIGNIFICANT:
            text = say(
                "The groups of {name} differ, and account for {share:.1%} of the inertia ({result}).",
                share=self.r2,
                **fields,
            )
        else:
            text = say("There is no evidence that the groups of {name} differ ({result}).", **fields)
        yield Finding(text, "test", None, (name,))
        if self.dispersion.pvalue <= SIGNIFICANT:
            text = say(
                "Some groups are more spread than others ({result}), which alone can make them seem to "
                "differ.",
                result=spread,
            )
        else:
            text = say(
                "There is no evidence that some groups are more spread than others ({result}).", result=spread
            )
        yield Finding(text, "test", None, (name,))


def permanova(
    data: TableLike,
    by: Label | ArrayLike,
    distance: str = "euclidean",
    n_permutations: int = 999,
    *,
    strata: Label | ArrayLike = None,
    supplementary: ColumnList = None,
    missing: Missing = "impute",
    random_state: int | None = 0,
) -> Permanova:
    """Test whether groups of rows differ, by the distances within and between them.

    Parameters
    ----------
    by : the column of the groups, or a label for each row.
    distance, missing : as in `PCoA`. Every other column counts in the distance, but for the `supplementary`.
    strata : a column, or a label for each row. Rows are then shuffled only within their stratum.

    Examples
    --------
    >>> import factoscope as fs
    >>> meadows = fs.read_table("examples/dune.csv")
    >>> test = fs.permanova(meadows.iloc[:, :30], meadows["management"], "braycurtis")
    >>> round(test.r2, 2), test.pvalue < 0.01, test.dispersion.pvalue < 0.05
    (0.34, True, False)
    """
    require_count("n_permutations", n_permutations, most=MOST_PERMUTATIONS)
    source = open_source(data)
    apart = [each for each in (by, strata) if isinstance(each, str | int)]
    table = DistanceTable.of(source, distance, missing, [*apart, *as_list(supplementary)], None)
    labels = source.head.labels[table.kept]
    codes, names = row_codes(source.head, by, labels, "by")
    if len(names) < 2 or (sizes := np.bincount(codes)).min() < 2:
        lone = listed(map(repr, names[np.bincount(codes) < 2]))
        cause = (
            say("these have one row: {lone}. Merge them with others", lone=lone)
            if lone
            else say("there is one alone. Choose another column")
        )
        raise DataError(
            say("PERMANOVA needs two groups or more, of two rows or more, and {cause}.", cause=cause)
        )
    size, blocks = len(codes), None if strata is None else row_codes(source.head, strata, labels, "strata")[0]
    shares, shuffler = np.full(size, 1 / size), Shuffler(size, n_permutations, seed_of(random_state), blocks)
    products = inner_products(table.squares(), shares)
    if not (total := float(np.trace(products))):
        raise DataError(say("All the rows are at the same place, so that there is nothing to map."))
    between, pvalue = shuffler.p_value(between_groups(products, codes), len(names) - 1)
    statistic = between / (len(names) - 1) / (max(total - between, 1e-14 * total) / (size - len(names)))
    lengths = distances_to_medians(products, codes)
    warn(table.notes)
    groups = pd.DataFrame({"rows": sizes, "distance": np.bincount(codes, lengths) / sizes}, names)
    return Permanova(
        statistic,
        pvalue,
        between / total,
        _dispersion(lengths, codes, shuffler),
        groups,
        distance,
        n_permutations,
        blocks is not None,
        table.notes,
    )


def _dispersion(lengths: np.ndarray, codes: np.ndarray, shuffler: Shuffler) -> Dispersion:
    sizes, centred = np.bincount(codes), lengths - lengths.mean()

    def between(orders: np.ndarray) -> np.ndarray:
        cells = codes[orders] + len(sizes) * np.arange(len(orders))[:, None]
        sums = np.bincount(cells.ravel(), np.tile(centred, len(orders))).reshape(len(orders), -1)
        return (sums**2 / sizes).sum(axis=1)

    explained, pvalue = shuffler.p_value(between, 1)
    left = centred @ centred - explained
    if left <= 1e-12 * (lengths @ lengths):
        return Dispersion(np.nan, np.nan)  # as in groups of two, whose rows are equally far from their median
    return Dispersion(explained / (len(sizes) - 1) / (left / (len(codes) - len(sizes))), pvalue)

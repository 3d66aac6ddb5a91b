"""The running sums behind `partial_fit`."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from factoscope.core.types import Flags, Integers
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.preprocessing.constant_columns import drop_constants
from factoscope.preprocessing.encoded import stepped, term_positions
from factoscope.preprocessing.gap_survey import Survey, survey
from factoscope.preprocessing.gap_treatment import active_flags, drop_incomplete, has_gaps, refuse_gaps
from factoscope.preprocessing.pipeline import Prepared, crossing_for
from factoscope.preprocessing.policy import Policy
from factoscope.preprocessing.roles import Accepts
from factoscope.preprocessing.tally import Tally
from factoscope.preprocessing.terms import unclassified_notes
from factoscope.tables.frames import Kind
from factoscope.tables.layout import Layout
from factoscope.tables.sources import Input


@dataclass(frozen=True)
class Batches:
    layout: Layout
    tally: Tally | None = None
    float32: Flags | None = None
    dropped: int = 0
    blank: tuple[int, ...] = ()  # the columns taken as categorical only because they have held nothing yet

    @classmethod
    def first(cls, data: Input, layout: Layout, accepts: Accepts, before: "Batches | None") -> "Batches":
        """A column with no value has no type yet. Only as a category could its gaps be summed."""
        open_to_text = layout.numbers if accepts == "both" else layout.extra_numeric
        blank = open_to_text[_are_blank(data, open_to_text)]
        layout = replace(
            layout,
            numeric=np.setdiff1d(layout.numeric, blank),
            categorical=np.union1d(layout.categorical, np.intersect1d(layout.numeric, blank)),
            extra_numeric=np.setdiff1d(layout.extra_numeric, blank),
            extra_categorical=np.union1d(
                layout.extra_categorical, np.intersect1d(layout.extra_numeric, blank)
            ),
        )
        return cls(layout, dropped=before.dropped if before else 0, blank=tuple(blank.tolist()))

    @property
    def is_empty(self) -> bool:
        return self.tally is None or not self.tally.n_rows

    @classmethod
    def after(cls, prepared: Prepared) -> "Batches | None":
        """The sums that a fit leaves, if more rows can join them."""
        return None if prepared.tally is None else cls(prepared.declared, prepared.tally)

    def add(self, data: Input, policy: Policy, owner: str) -> "Batches":
        layout, head = self.layout, data.head
        if not (layout.named and head.named) and len(head.names) != len(layout.columns):
            raise DataError(
                say(
                    "X has {count} features, but {owner} is expecting {count_2} features as input.",
                    count=len(head.names),
                    owner=owner,
                    count_2=len(layout.columns),
                )
            )
        blank = self._still_blank(data)
        parts = stepped(data.frames().map(layout.encode), layout, policy)
        count = partial(Tally.of, layout, crossing_for(layout, policy, "covariance"))
        tally, dropped = parts.fold(count, Tally.merged), 0
        if has_gaps(tally, policy):
            found = parts.fold(partial(survey, layout), Survey.merged)
            if policy.missing != "drop":
                # Imputing a gap needs the model of all the rows, and the batch is gone by then.
                advice = say(
                    "partial_fit cannot impute: use missing='drop', or fit on scan_table(...), which can."
                )
                refuse_gaps(layout, replace(found, counts=found.counts * _acted_on(layout, policy)), advice)
            else:
                parts = parts.map(partial(drop_incomplete, active_flags(layout)))
            tally, dropped = parts.fold(count, Tally.merged), tally.n_rows
            dropped -= tally.n_rows
            if not np.isfinite(tally.moments.mean).all():
                name = layout.names(layout.numbers)[int(np.argmin(np.isfinite(tally.moments.mean)))]
                raise DataError(
                    say(
                        "Supplementary column {name!r} has missing values. Fill them in for partial_fit.",
                        name=name,
                    )
                )
        float32 = self.float32
        if float32 is None:
            float32 = np.zeros(len(layout.columns), bool)
            float32[layout.numbers] = head.kinds[layout.locate(head, layout.numbers)] == Kind.SINGLE
        tally = tally if self.tally is None else self.tally.merged(tally)
        return Batches(layout, tally, float32, self.dropped + dropped, blank)

    def _still_blank(self, data: Input) -> tuple[int, ...]:
        positions = np.array(self.blank, int)
        found = self.layout.locate(data.head, positions)
        still = _are_blank(data, found)
        if (numeric := ~still & ~np.isin(data.head.kinds[found], (Kind.CATEGORY, Kind.FLAG))).any():
            raise DataError(
                say(
                    "Column {name!r} holds numbers, but was empty in the first batch, and partial_fit "
                    "cannot impute. Name it in `categorical` if these are codes, or fit on scan_table(...), "
                    "which can impute.",
                    name=self.layout.names(positions[numeric])[0],
                )
            )
        return tuple(positions[still].tolist())

    def prepared(self, policy: Policy) -> Prepared:
        assert self.tally is not None and self.float32 is not None
        if self.dropped and self.tally.n_rows < 2:
            raise DataError(
                say("Hardly any row of the batches was complete. Leave out any column that is empty.")
            )
        trimmed = drop_constants(self.tally, policy, self.float32)
        lacking = unclassified_notes(term_positions(self.layout, policy), self.tally)
        trimmed = replace(trimmed, notes=[*lacking, *trimmed.notes])
        if self.dropped:
            total = self.dropped + self.tally.n_rows
            note = say(
                "Rows with missing values were dropped: {count:,} of {total:,}.",
                count=self.dropped,
                total=total,
            )
            trimmed = replace(trimmed, notes=[*trimmed.notes, note])
        return Prepared.of(self.layout, trimmed, "covariance")


def _are_blank(data: Input, columns: Integers) -> Flags:
    """A streamed table declares its types, so that none of its columns is in doubt."""
    return np.array(
        [data.in_memory and data.head.series(column).isna().all() for column in columns.tolist()], bool
    )


def _acted_on(layout: Layout, policy: Policy) -> Flags:
    """The columns whose gaps are not simply a level of their own."""
    categories_too = policy.missing == "error" or policy.missing_categories == "impute"
    return np.repeat([True, categories_too], [len(layout.numbers), len(layout.variables)])

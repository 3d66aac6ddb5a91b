"""Rows that are no part of the table: empty rows, remarks below it, and totals."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np
import polars as pl

from factoscope.core.totals import MOST_SEARCHED_ROWS, TOTAL, last_digit, names_total, total_rows
from factoscope.errors import DataError
from factoscope.messages import Message, listed, say
from factoscope.tables.files.numerals import Marks, lenient_numbers
from factoscope.tables.files.parts import Block, add_note, quoted
from factoscope.tables.files.read_options import option
from factoscope.tables.files.summary_rows import SUMMARY, TOTALS, Figures

_REMARK = re.compile(
    r"(?i)^([#*`(©]|--|(source|sumber|note|champ|lecture)s?\b)|[^\W\d] ?:|([^\W\d]\W? \S*){4}"
)
_MOST_END_ROWS = 30
_MOST_SUMMARY_ROWS = 12
_NEIGHBOURS = 50


@dataclass(frozen=True)
class Trimmer:
    """Trims the blocks of one file. `read` gives them afresh, for the rare row that must be added up."""

    read: Callable[[], Iterator[Block]]
    marks: Marks
    keep_totals: bool
    notes: list[Message]

    def blocks(self) -> Iterator[Block]:
        for position, block in enumerate(self.read()):
            block = self._table_rows(block)
            if not self.keep_totals and block.frame.height > 2:
                block = self._without_totals(block, first=position == 0)
            yield block

    def _table_rows(self, block: Block) -> Block:
        filled = _filled_rows(block.frame)
        if filled is not None:
            if (np.diff(filled.astype(int)) > 0).any():
                add_note(self.notes, say("Empty rows were passed over."))
            block = replace(block, frame=block.frame.filter(filled), lines=block.lines[filled])
        end = _remarks_start(block) if block.last else block.frame.height
        if end < block.frame.height:
            text = quoted(_cells(block.frame.row(end))[0])
            count = block.frame.height - end
            note = say(
                "Rows below the table were passed over ({count:,}, from {text}).", count=count, text=text
            )
            add_note(self.notes, note)
        return block.rows(0, end)

    def _without_totals(self, block: Block, first: bool) -> Block:
        sums = self._sums(block) if first and block.last else block.lines[:0]
        # Rows of statistics below a lone total are known by it, so that one goes last.
        block = self._without_lines(block, sums) if len(sums) > 1 else block
        height = block.frame.height
        start, stop = 0, height
        if block.last:
            runs = (range(row, height) for row in _possible_ends(block.frame))
            stop = next((run[0] for run in runs if self._are_totals(block, run, whole=first)), height)
        if first and stop == height and _summary_word(block.frame, 0):
            start = int(self._are_totals(block, range(1), whole=block.last))
        for line in [*block.lines[:start], *block.lines[stop:]]:
            block = self._without_lines(block, np.array([line]))
        block = self._without_lines(block, sums)
        if first and block.last:
            self._note_kept_totals(block)
        return block

    def _sums(self, block: Block) -> np.ndarray:
        """The lines that add up others, under any name."""
        if block.frame.height > MOST_SEARCHED_ROWS:
            return block.lines[:0]
        labels = [cells for cells in block.frame[:, :3] if cells.dtype == pl.String]
        named = np.zeros(block.frame.height, bool)
        for cells in labels:
            named |= cells.is_in(list(filter(names_total, cells.unique()))).fill_null(False).to_numpy()
        return block.lines[total_rows(self._numbers(block.frame[:, :200]), named)]

    def _without_lines(self, block: Block, lines: np.ndarray) -> Block:
        kept = ~np.isin(block.lines, lines)
        if kept.all():
            return block
        keep = option("keep_totals", True)
        if len(lines) == 1:
            note = say(
                "The row of totals on line {line} was passed over; {option} keeps it.",
                line=str(lines[0]),
                option=keep,
            )
        else:
            note = say(
                "The rows of totals on lines {lines} were passed over; {option} keeps them.",
                lines=listed(lines),
                option=keep,
            )
        add_note(self.notes, note)
        return replace(block, frame=block.frame.filter(kept), lines=block.lines[kept])

    def _note_kept_totals(self, block: Block) -> None:
        cells = block.frame.to_series()
        if cells.dtype == pl.String and (named := cells.str.contains(rf"(?i)^\s*{TOTAL}\W*$")).any():
            row = named.arg_true()[0]
            values = np.nan_to_num(self._numbers(block.frame))
            stated = values[row] != 0
            own, others = values[row, stated], np.delete(values[:, stated], row, axis=0)
            sums = others[:row].sum(axis=0), others.sum(axis=0)
            adds_up = stated.any() and np.isclose(own, sums, rtol=0.005).mean(axis=1).max() > 0.5
            if adds_up or cells[row].lower().startswith(("sub", "sous")):
                raise _counted_twice(block, row, cells[row])
            note = say(
                "The row {text} on line {line} is kept as data, since it is not the sum of the other rows.",
                text=quoted(cells[row]),
                line=str(block.lines[row]),
            )
            add_note(self.notes, note)

    def _are_totals(self, block: Block, rows: range, whole: bool) -> bool:
        frame, row = block.frame, rows[0]
        word = _summary_word(frame, row)
        suspects = self._numbers(frame[row : rows.stop])
        if not word and np.isnan(suspects[0]).all():
            return False
        nearby = self._numbers(frame[max(0, row - _NEIGHBOURS) : row] if row else frame[1:_NEIGHBOURS])
        size, beside = np.abs(suspects[0]), np.nan_to_num(np.abs(nearby)).max(axis=0)
        compared = ~np.isnan(size) & (beside > 0)
        larger = (size > beside)[compared]
        unlabelled = _is_unlabelled(frame, row)
        if not (word or unlabelled) and not (larger.any() and larger.mean() >= 0.5):
            return False

        others = self._other_rows(block, rows, whole)
        sums, counts, nonzero = others.sums, others.counts, others.nonzero
        if not word:
            # Without its name, a row must add up exactly, in enough columns to rule out chance.
            exact = np.isclose(suspects[0], sums, rtol=1e-6, atol=0)[compared]
            telling = (nonzero >= (2 if unlabelled else 3))[compared].sum()
            digits = np.log10(1 + 2 * size / last_digit(size))[compared].sum()
            precise = telling >= 2 and digits >= 5 and (size % 1 > 0).any()
            if unlabelled and precise and others.agree_with("mean", suspects[0]):
                return True
            return bool(exact.all() and (telling >= 1 if unlabelled else telling >= 3 and digits >= 5))
        words = list(takewhile(bool, (_summary_word(frame, position) or "" for position in rows)))
        ends = len(words) == len(rows)
        # Min and Max are also people, so it takes both.
        agreeing = sum(
            0.5 if name.lower() in ("min", "max") else 1
            for name, values in zip(words, suspects, strict=False)
            if others.agree_with(
                name, values, roughly=name == word and (ends or bool(TOTALS.fullmatch(name)))
            )
        )
        if agreeing >= 1 and not ends:
            raise _counted_twice(block, row, word)
        if agreeing >= 1 or not ends:
            return ends
        if not compared.any():
            return bool(TOTALS.fullmatch(word) and (~np.isnan(size) & (counts == 0)).any())
        if TOTALS.fullmatch(word) and larger.all() and (size > 0.45 * np.abs(sums))[compared].all():
            raise DataError(
                say(
                    "The row {quoted}, on {place}, looks like totals but is not the sum of the others. "
                    "Delete it, with any subtotals, or keep it with {option}.",
                    quoted=quoted(word),
                    place=block.locate(row),
                    option=option("keep_totals", True),
                )
            )
        return False

    def _numbers(self, frame: pl.DataFrame) -> np.ndarray:
        return lenient_numbers(frame, self.marks)

    def _other_rows(self, block: Block, rows: range, whole: bool) -> Figures:
        blocks = [block] if whole else map(self._table_rows, self.read())
        left_out = block.lines[rows.start : rows.stop]
        return Figures.of(self._numbers(other.frame)[~np.isin(other.lines, left_out)] for other in blocks)


def _counted_twice(block: Block, row: int, name: str) -> DataError:
    return DataError(
        say(
            "The row {quoted}, on {place}, would count other rows twice, but does not end the table. "
            "Delete it and any other row that is not data, or keep it with {option}.",
            quoted=quoted(name),
            place=block.locate(row),
            option=option("keep_totals", True),
        )
    )


def _filled_rows(frame: pl.DataFrame) -> np.ndarray | None:
    """Which rows hold something, or None when all do."""
    if any(not frame.to_series(position).has_nulls() for position in range(frame.width)):
        return None
    filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    return None if filled.all() else filled.to_numpy()


def _cells(row: Iterable[object]) -> list[object]:
    return [cell for cell in row if cell is not None]


def _possible_ends(frame: pl.DataFrame) -> list[int]:
    """The last rows that are named as summaries, those with no name, and the one just above all these."""
    last_rows = range(max(2, frame.height - _MOST_SUMMARY_ROWS), frame.height)
    named = {row for row in last_rows if _summary_word(frame, row)}
    ends = set()
    for row in reversed(last_rows):
        ends.add(row)
        if row not in named and not _is_unlabelled(frame, row):
            break
    return sorted(named | ends)


def _is_unlabelled(frame: pl.DataFrame, row: int) -> bool:
    """Whether a row stands at the end of the table, below the last cell of its first column."""
    return not frame.to_series()[row:].count() and not frame.to_series()[:row].has_nulls()


def _summary_word(frame: pl.DataFrame, row: int) -> str | None:
    """The word that names a row as a summary. One that other rows hold too is an answer, such as Average."""
    texts = [(position, cell) for position, cell in enumerate(frame.row(row)) if isinstance(cell, str)]
    for position, text in texts[:1] + texts[-1:]:
        leading = position == texts[0][0] and SUMMARY.fullmatch(text)
        if (leading or TOTALS.fullmatch(text)) and (frame.to_series(position) == text).sum() == 1:
            return text
    return None


def is_remark(text: str) -> bool:
    """Whether text reads as a footnote rather than as a row's name."""
    return bool(_REMARK.search(text) or TOTALS.fullmatch(text))


def _remarks_start(block: Block) -> int:
    """The first of the last rows that hold only a remark: a source, a footnote, a date of export."""
    frame, height = block.frame, block.frame.height
    end, usual, all_remarks = height, len(_cells(frame.row(0))) if height else 0, True
    for row in range(height - 1, max(0, height - _MOST_END_ROWS), -1):
        cells = frame.row(row)
        filled = _cells(cells)
        text = filled[0]
        if (
            len(filled) > max(2, usual // 2)
            or not isinstance(text, str)
            or not re.search(r"[^\W\d]|[`*=]|--", text)
        ):
            break
        column = frame.to_series(cells.index(text))
        if (column == text).sum() > 1 or any(frame.to_series(j).count() for j in range(cells.index(text))):
            break
        apart = block.lines[row] > block.lines[row - 1] + 1
        # Below an empty row, notes may hold numbers too.
        if len(filled) < usual and (apart or (all_remarks and len(filled) <= 2 and is_remark(text))):
            end = row
        elif len(filled) > 1 and len(filled) >= usual:
            break
        elif len(filled) > 1:
            all_remarks = False
    return end

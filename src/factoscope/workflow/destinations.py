"""Where the outputs go, and whether they can."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from factoscope.choices import Language
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.output import (
    OutputFolder,
    check_file,
    is_word_file,
    real_path,
    refuse_overwriting,
    tables_format,
)


@dataclass(frozen=True, kw_only=True)
class Destinations:
    """What to write, and where."""

    report: Path | None = None
    tables: Path | None = None
    figures: Path | None = None
    figure_format: str = "png"
    model: Path | None = None
    coordinates: Path | None = None
    language: Language = "en"

    @property
    def paths(self) -> list[Path]:
        return list(filter(None, (self.model, self.tables, self.figures, self.report, self.coordinates)))

    def check(self, inputs: Sequence[Path], has_rows: bool = True) -> None:
        """Refuse, before any work, what can already be seen to fail or to do harm."""
        for path in self.paths:
            refuse_overwriting(path, inputs)
        if self.report:
            is_word_file(self.report)
        book = self.tables if self.tables and tables_format(self.tables) else None
        files = list(filter(None, (self.model, book, self.report, self.coordinates)))
        for path in files:
            check_file(path)
        folders = {real_path(path) for path in (self.figures, None if book else self.tables) if path}
        if len({*map(real_path, files), *folders}) < len(files) + len(folders):
            raise DataError(say("Two outputs have the same path. Give each its own."))
        # Which other files there will be is known only once the model is fitted.
        if self.tables and not book:
            OutputFolder(self.tables, "tables").check(["eigenvalues.csv", *["rows.csv"] * has_rows], inputs)
        if self.figures:
            OutputFolder(self.figures, "figures").check([f"scree.{self.figure_format}"], inputs)

    def check_streamed_rows(self) -> None:
        if self.tables and tables_format(self.tables) == ".xlsx":
            raise DataError(
                say("A streamed table's rows go to a folder, not to a workbook. Give --tables a folder.")
            )

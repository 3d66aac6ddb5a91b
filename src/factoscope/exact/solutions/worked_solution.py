"""A worked solution, in each of its formats."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from factoscope.choices import Language
from factoscope.errors import DataError, require_choice
from factoscope.exact.solutions.solution_blocks import Block, Drawing
from factoscope.exact.solutions.text_writers import DocumentWriter, LatexWriter, MarkdownWriter, TextWriter
from factoscope.exact.time_limit import time_limit
from factoscope.messages import LANGUAGES, say
from factoscope.output import PathLike, check_file, replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Format = Literal["text", "markdown", "latex", "document"]

_WRITERS = {"text": TextWriter, "markdown": MarkdownWriter, "latex": LatexWriter, "document": DocumentWriter}
# For each suffix, its writer and the format of the figures beside it.
_FILES = {".txt": (TextWriter, ""), ".md": (MarkdownWriter, "png"), ".tex": (DocumentWriter, "pdf")}


class Steps(str):
    """The text of a worked solution, which a notebook shows with its formulas typeset.

    >>> from factoscope import exact
    >>> print(exact.pca([[0, 0], [2, 2]]).steps("fr").latex())
    \\section*{Analyse en composantes principales, pas à pas}...
    """

    heading: str | None
    blocks: tuple[Block, ...]
    language: Language
    form: Format

    @time_limit()
    def __new__(
        cls, heading: str | None, blocks: Iterable[Block], language: Language = "en", form: Format = "text"
    ) -> Self:
        require_choice("language", language, LANGUAGES)
        require_choice("format", form, _WRITERS)
        blocks = tuple(blocks)
        steps = super().__new__(cls, _WRITERS[form](language).render(heading, blocks))
        steps.heading, steps.blocks, steps.language, steps.form = heading, blocks, language, form
        return steps

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        return type(self), (self.heading, self.blocks, self.language, self.form)

    def __repr__(self) -> str:
        return str(self)

    def text(self) -> str:
        return TextWriter(self.language).render(self.heading, self.blocks)

    def markdown(self) -> str:
        """With formulas between dollar signs."""
        return MarkdownWriter(self.language).render(self.heading, self.blocks)

    def latex(self) -> str:
        """A fragment for a document that loads amsmath."""
        return LatexWriter(self.language).render(self.heading, self.blocks)

    def document(self) -> str:
        """A whole LaTeX document. `save` adds its figures."""
        return DocumentWriter(self.language).render(self.heading, self.blocks)

    def figures(self) -> dict[str, "Figure"]:
        """The solution's figures, by name: "plane", "circle", "dendrogram" or "clusters"."""
        from factoscope.plot.matplotlib_figure import draw

        drawings = (block for block in self.blocks if isinstance(block, Drawing))
        return {each.name: draw([each.scene(self.language)], None, self.language) for each in drawings}

    def save(self, path: PathLike) -> None:
        """Write a .docx, .tex, .md or .txt file. Figures go in the .docx, or in a folder beside the file."""
        check_file(path := Path(path).expanduser())
        if path.suffix.lower() == ".docx":
            from factoscope.exact.solutions.word_writer import word_solution

            word_solution(self.heading or "", self.blocks, self.language, self.figures()).save(path)
            return
        if path.suffix.lower() not in _FILES:
            raise DataError(
                say(
                    "Cannot write {path!r}. Give a name that ends in .docx, .tex, .md or .txt.",
                    path=str(path),
                )
            )
        writer, kind = _FILES[path.suffix.lower()]
        # Neither LaTeX nor Markdown could spell just any name.
        folder = re.sub(r"[\W_]+", "-", f"{path.name}-figures")
        if figures := self.figures() if kind else {}:
            from factoscope.export.images import write_figures

            write_figures(figures, path.with_name(folder), kind)
        images = {name: f"{folder}/{name}.{kind}" for name in figures}
        with replacing(path) as scratch:
            scratch.write_text(
                writer(self.language, images).render(self.heading, self.blocks) + "\n", "utf-8"
            )

    def _repr_markdown_(self) -> str:
        return self.markdown()


class Worked(ABC):
    """A result that can show how it was found."""

    @abstractmethod
    def solution(self) -> tuple[str | None, Iterable[Block]]:
        """The title and the blocks that `steps` writes."""

    @time_limit()
    def steps(self, language: Language = "en", format: Format = "text") -> Steps:
        """The worked solution."""
        return Steps(*self.solution(), language, format)

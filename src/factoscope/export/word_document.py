"""A Word file with real styles, tables and equations, which its reader can go on editing."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, TypeAlias

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.table import WD_TABLE_ALIGNMENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Cm, Inches, Pt, RGBColor
from docx.text.paragraph import Paragraph

from factoscope.choices import Language
from factoscope.messages import printable
from factoscope.output import PathLike, replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WIDTH, _TALLEST_PICTURE = Cm(16.6), Cm(19)
_HALF_PAGE = Cm(10.2)  # two pictures of this height fit on a page, with their captions
_CHARACTER, _CELL_MARGINS = Pt(5.3), Pt(9)
_ROOMY = Pt(10)  # what a column gains where the page allows
_LOCALES = {"en": "en-GB", "fr": "fr-FR"}
_RULE = '<w:{} w:val="single" w:sz="6" w:color="000000"/>'


@dataclass(frozen=True)
class Equation:
    """The elements of an equation, in Office's XML for mathematics, and its rough width in characters."""

    markup: str
    width: int = 8


@dataclass(frozen=True)
class Italic:
    text: str


Span: TypeAlias = str | Italic | Equation
Content: TypeAlias = Span | Sequence[Span]


class WordDocument:
    """Blocks are added in order. Text is written as it is given, already in the reader's language.

    >>> document = WordDocument("Results")
    >>> document.table([["Axis", "Eigenvalue"], ["1", "2.81"]], "Table 1", "Eigenvalues")
    >>> document.paragraph(["The test gives ", Italic("p"), " = .03."])
    """

    def __init__(self, title: str = "", language: Language = "en") -> None:
        self._document = docx.Document()
        page, facts = self._document.sections[0], self._document.core_properties
        page.page_width, page.page_height = Cm(21), Cm(29.7)
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2.2)
        facts.title, facts.author, facts.comments = printable(title)[:255], "", ""
        facts.created = facts.modified = datetime.now(UTC)
        self._set_styles(language)
        if title:
            self.paragraph(title, "Title")

    def heading(self, content: Content, level: int = 1) -> None:
        self.paragraph(content, f"Heading {level}")

    def paragraph(self, content: Content, style: str = "Normal") -> None:
        """`style` is one of Word's, such as "List Bullet"."""
        _write(self._document.add_paragraph(style=style), content)

    def equation(self, equation: Equation) -> None:
        """On a line of its own."""
        markup = f"<m:oMathPara {nsdecls('m', 'w')}><m:oMath>{equation.markup}</m:oMath></m:oMathPara>"
        self._document.add_paragraph(style="Display")._p.append(parse_xml(markup))

    def table(
        self, rows: Sequence[Sequence[Content]], number: str = "", title: str = "", note: Content = ""
    ) -> None:
        """A header, then rows led by their labels, with the APA's three rules and no others."""
        self._caption(number, title)
        table = self._document.add_table(len(rows), len(rows[0]), "APA Table")
        table.alignment = WD_TABLE_ALIGNMENT.CENTER
        widths = _column_widths(rows)
        for column, width in zip(table.columns, widths, strict=True):
            column.width = width
        styles = [self._document.styles[name].style_id for name in ("Table Label", "Table Number")]
        for rank, (row, contents) in enumerate(zip(table.rows, rows, strict=True)):
            for flag in ("w:cantSplit", "w:tblHeader")[: 1 if rank else 2]:
                row._tr.get_or_add_trPr().append(OxmlElement(flag))
            for place, (cell, content) in enumerate(zip(row.cells, contents, strict=True)):
                cell.width, paragraph = widths[place], cell.paragraphs[0]
                # Setting a style by its name would search all the styles, for each cell.
                paragraph._p.style = styles[place > 0]
                paragraph.paragraph_format.keep_with_next = rank < min(len(rows) - 1, 20)
                _write(paragraph, content)
        self.paragraph(note, "Table Note")

    def picture(self, figure: "Figure", number: str = "", title: str = "", note: Content = "") -> None:
        """At its own size, or smaller if the page needs it. `title` is also its alternative text."""
        self._caption(number, title if number else "")
        figure.savefig(image := io.BytesIO(), format="png", dpi=200)
        width, height = map(Inches, figure.get_size_inches())
        shrink = min(1, _WIDTH / width, _TALLEST_PICTURE / height, max(_HALF_PAGE / height, 0.7))
        paragraph = self._document.add_paragraph(style="Display")
        paragraph.paragraph_format.keep_with_next, run = bool(note), paragraph.add_run()
        run.add_picture(image, int(width * shrink))._inline.docPr.set("descr", printable(title))
        if note:
            self.paragraph(note, "Table Note")

    def save(self, path: PathLike) -> None:
        with replacing(path) as scratch:
            self._document.save(content := io.BytesIO())
            scratch.write_bytes(content.getbuffer())

    def _caption(self, number: str, title: str) -> None:
        if number:
            self.paragraph(number, "Caption")
        if title:
            self.paragraph(title, "Caption Title")

    def _set_styles(self, language: Language) -> None:
        styles = self._document.styles
        for mark in styles.element.iter(qn("w:lang")):
            mark.set(qn("w:val"), _LOCALES[language])
        styles["Normal"].font.name, styles["Normal"].paragraph_format.space_after = "Times New Roman", Pt(7)
        for fonts in styles.element.iter(qn("w:rFonts")):
            for theme in [name for name in fonts.attrib if name.lower().endswith("theme")]:
                del fonts.attrib[theme]  # headings then take the font of the text
        for name in ("Caption Title", "Display", "Table Label", "Table Number", "Table Note"):
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        sizes = {"Title": 20, "Heading 1": 14, "Heading 2": 12, "Heading 3": 11, "Caption": 11}
        for name, size in (sizes | {"Table Label": 10, "Table Number": 10, "Table Note": 9}).items():
            styles[name].font.size, styles[name].font.color.rgb = Pt(size), RGBColor(0, 0, 0)
        for name in ("Heading 1", "Caption", "Caption Title", "Table Label", "Table Number", "Table Note"):
            styles[name].paragraph_format.space_after = Pt(4 if name in ("Heading 1", "Table Note") else 2)
        for name in ("Table Label", "Table Number", "Table Note"):
            styles[name].paragraph_format.space_before, styles[name].paragraph_format.line_spacing = Pt(2), 1
        for name in ("Caption", "Caption Title"):
            styles[name].paragraph_format.keep_with_next = True
        styles["Caption Title"].font.italic, styles["Caption"].paragraph_format.space_before = True, Pt(8)
        styles["Display"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
        styles["Table Number"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
        top, bottom = _RULE.format("top"), _RULE.format("bottom")
        table = f"""<w:style {nsdecls("w")} w:type="table" w:customStyle="1" w:styleId="APATable">
            <w:name w:val="APA Table"/><w:basedOn w:val="TableNormal"/>
            <w:tblPr><w:tblBorders>{top}{bottom}</w:tblBorders>
            <w:tblCellMar><w:left w:w="50" w:type="dxa"/><w:right w:w="50" w:type="dxa"/></w:tblCellMar>
            </w:tblPr>
            <w:tcPr><w:vAlign w:val="center"/></w:tcPr>
            <w:tblStylePr w:type="firstRow"><w:tcPr><w:tcBorders>{bottom}</w:tcBorders></w:tcPr>
            </w:tblStylePr></w:style>"""
        styles.element.append(parse_xml(table))


def _spans(content: Content) -> Sequence[Span]:
    return [content] if isinstance(content, str | Italic | Equation) else content


def _width(content: Content) -> int:
    return sum(
        span.width if isinstance(span, Equation) else len(span if isinstance(span, str) else span.text)
        for span in _spans(content)
    )


def _column_widths(rows: Sequence[Sequence[Content]]) -> list[int]:
    """Where the page is too narrow, phrases wrap, so that no word or number has to."""

    def longest_word(content: Content) -> int:
        return max(map(len, content.split(" "))) if isinstance(content, str) else _width(content)

    wanted, least = (
        [_CHARACTER * max(map(measure, column)) + _CELL_MARGINS for column in zip(*rows, strict=True)]
        for measure in (_width, longest_word)
    )
    if sum(wanted) <= _WIDTH:
        return [int(width + min(_ROOMY, (_WIDTH - sum(wanted)) / len(wanted))) for width in wanted]
    if sum(least) >= _WIDTH:
        least[0] = max(least[0] + _WIDTH - sum(least), min(least[0], Cm(3)))
        return [int(width * _WIDTH / sum(least)) for width in least]
    share = (_WIDTH - sum(least)) / (sum(wanted) - sum(least))
    return [int(low + share * (high - low)) for low, high in zip(least, wanted, strict=True)]


def _write(paragraph: Paragraph, content: Content) -> None:
    for span in _spans(content):
        if isinstance(span, Equation):
            paragraph._p.append(parse_xml(f"<m:oMath {nsdecls('m', 'w')}>{span.markup}</m:oMath>"))
        elif isinstance(span, Italic):
            paragraph.add_run(printable(span.text)).italic = True
        elif span:
            paragraph.add_run(printable(span))

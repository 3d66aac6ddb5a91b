"""The report as a Word file, with numbered figures and editable tables in the APA's style."""

import re
from dataclasses import replace
from itertools import count

from factoscope.export.typeset_tables import with_minus_signs
from factoscope.export.word_document import Italic, Span, WordDocument
from factoscope.messages import say
from factoscope.narrative.whole_report import Report
from factoscope.plot.arguments import show
from factoscope.plot.plates import plates

# The APA sets statistical symbols in italics, unless they are Greek.
_SYMBOLS = re.compile(r"(?<![\w“«])(df|[FNnprR])(?=[²\xa0 ]*[=<≤(])")


def word_report(report: Report) -> WordDocument:
    text, language = report.text, report.language
    document = WordDocument(text(report.title or report.method), language)
    document.heading(text(say("Findings")))
    for heading, sentences in report.opening().items():
        document.heading(text(heading), 2)
        for sentence in sentences:
            document.paragraph(_typeset(text(sentence)))
    document.heading(text(say("Methods")))
    document.paragraph(_typeset(report.methods_paragraph()))
    figures, tables = count(1), count(1)
    for section, seen in report.sections():
        parts = report.parts(section, "paper")
        pictures = list(plates((each for each in section.charts if not each.minor), seen)) if seen else []
        if parts or pictures:
            document.heading(text(section.heading))
        for part in parts:
            if isinstance(part, str):
                document.paragraph(_typeset(text(part)))
                continue
            number = text(say("Table {number}", number=next(tables)))
            document.table(with_minus_signs(part.cells(language)), number, text(part.whole_caption()))
        for plate in pictures:
            scene, number = plate.scene(), text(say("Figure {number}", number=next(figures)))
            note: list[Span] = [Italic(text(say("Note."))), " ", text(plate.caption)]
            figure = show([replace(scene, title="")], None, language)
            document.picture(figure, number, text(scene.title), note if plate.caption else "")
    return document


def _typeset(sentence: str) -> list[Span]:
    pieces = _SYMBOLS.split(re.sub(r"(?<=[=(] )-(?=\d)|(?<=\()-(?=\d)", "−", sentence))
    return [Italic(piece) if rank % 2 else piece for rank, piece in enumerate(pieces)]

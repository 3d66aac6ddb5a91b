"""The report in a file or in a notebook."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path
from typing import cast

from factoscope.aliases import Label, TableLike
from factoscope.choices import Language
from factoscope.model.interface import Model, Reportable, subjects_in
from factoscope.narrative.python_code import report_code
from factoscope.narrative.whole_report import Report, set_aside_notes
from factoscope.output import PathLike, is_word_file, replacing
from factoscope.report.page import html_page
from factoscope.tables.correlation import Correlation


def write_report(
    model: Reportable,
    data: TableLike | Correlation | None,
    path: PathLike,
    language: Language = "en",
    *,
    title: str | None = None,
    code: str | None = None,
    notes: Sequence[str] = (),
    set_aside: Mapping[Label, str] | None = None,
    sampled_from: int | None = None,
) -> None:
    """Write the findings, figures, tables and methods as one HTML file, or in Word if `path` ends in .docx.

    Parameters
    ----------
    model : any fitted analysis or clustering, what `analyze` gives, or a result such as that of
        `score_scales` or `permutation_test`. A list of them makes one report with a chapter for each.
    data : the table or the `Correlation` that was fitted. A model that holds no rows places these.
    language : "en" or "fr".
    title : the heading, in place of the method's name.
    code : the Python that reproduces the analysis. By default it is built from the model's parameters.
    notes : remarks to show beside the model's own.
    set_aside : the columns that were left out beforehand, each with the reason.
    sampled_from : the number of rows in the whole table, if `data` is a sample of it.

    Examples
    --------
    >>> import factoscope as fs
    >>> health = fs.read_table("examples/maternal.csv")
    >>> path = getfixture("tmp_path") / "health.html"
    >>> fs.write_report(fs.PCA().fit(health), health, path, language="fr")
    >>> "Analyse en composantes principales" in path.read_text(encoding="utf-8")
    True
    """
    is_word = is_word_file(path)
    report = _report(model, data, language, sampled_from, "write_report")
    remarks = [notes] if isinstance(notes, str) else list(notes)
    remarks = [*set_aside_notes(set_aside or {}, remarks), *remarks]
    report = replace(report, notes=remarks, title=title, code=code or report.code)
    if is_word:
        from factoscope.report.paper import word_report

        word_report(report).save(Path(path))
        return
    page = html_page(report)
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")


@dataclass(frozen=True, repr=False)
class InlineReport:
    """A report's `page`, which a notebook shows in a frame of its own."""

    page: str
    height: int

    def __repr__(self) -> str:
        return "<A report, for a notebook to show. Elsewhere, use fs.write_report.>"

    def _repr_html_(self) -> str:
        return (
            '<iframe title="factoscope" sandbox="allow-scripts allow-downloads" '
            f'srcdoc="{escape(self.page)}" style="width:100%;height:{self.height:d}px;border:0"></iframe>'
        )


def show_report(
    model: Reportable,
    data: TableLike | Correlation | None = None,
    language: Language = "en",
    height: int = 800,
) -> InlineReport:
    """The interactive report, shown in a notebook when it is a cell's last value. `height` is in pixels.

    `model.report(data)` and `fs.analyze(data).report()` give the same.

    >>> import factoscope as fs
    >>> fs.show_report(fs.PCA().fit([[1, 2], [3, 1], [4, 5]]))._repr_html_()[:7]
    '<iframe'
    """
    page = html_page(_report(model, data, language, None, "show_report"))
    # In a frame with no address, a link to a section would otherwise load the notebook itself.
    return InlineReport(page.replace("<head>", '<head><base href="about:srcdoc">', 1), height)


def _report(
    given: Reportable,
    data: TableLike | Correlation | None,
    language: Language,
    sampled_from: int | None,
    tool: str,
) -> Report:
    subjects = subjects_in(given, data, tool)
    report, told = Report.of(subjects, language, sampled_from), subjects[0].told
    is_one_model = len(subjects) == 1 and isinstance(told, Model)
    return replace(report, code=report_code(cast("Model", told), data, language)) if is_one_model else report

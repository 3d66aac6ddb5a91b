import docx
from matplotlib.figure import Figure

from factoscope.export.word_document import Equation, Italic, WordDocument


def test_blocks_are_words_own_and_text_stays_text(tmp_path):
    document = WordDocument("Résultats", "fr")
    document.heading("<w:b/> & \x00")
    document.paragraph(["so ", Italic("p"), Equation("<m:r><m:t>=1</m:t></m:r>")])
    document.table(
        [["Axis", "λ"], ["Dim 1", "2.81"]], "Table 1", "Eigenvalues", [Italic("Note."), " Scaled."]
    )
    document.picture(Figure((20, 5)), "Figure 1", "The plane")
    document.save(tmp_path / "results.docx")

    read = docx.Document(tmp_path / "results.docx")
    styled = [(each.style.name, each.text) for each in read.paragraphs]
    assert styled[:2] == [("Title", "Résultats"), ("Heading 1", "<w:b/> & \\x00")]
    assert ("Caption", "Table 1") in styled and ("Table Note", "Note. Scaled.") in styled
    assert [[cell.text for cell in row.cells] for row in read.tables[0].rows][1] == ["Dim 1", "2.81"]
    assert read.element.xpath("//m:oMath//m:t/text()") == ["=1"]
    assert round(read.inline_shapes[0].width.cm, 1) == 16.6

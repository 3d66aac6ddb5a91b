"""What the commands print."""

import io
import sys
from dataclasses import replace
from typing import TYPE_CHECKING

from factoscope.cli.app import tell, tell_notes
from factoscope.messages import say, translate
from factoscope.workflow.destinations import Destinations
from factoscope.workflow.json_record import study_record, to_json
from factoscope.workflow.study_summary import Study

if TYPE_CHECKING:
    from factoscope.workflow.projection import Projection
    from factoscope.workflow.scale_scoring import Scoring


def print_study(study: Study, written: Destinations, as_json: bool, **summary_options: float) -> None:
    language = written.language
    for path in written.paths:
        tell(translate(say("Wrote {path}", path=str(path)), language))
    # The summary holds the notes too, and a terminal need not show them twice.
    if as_json or not (sys.stdout.isatty() and sys.stderr.isatty()):
        tell_notes(study.notes, language)
    if as_json:
        print(to_json(study_record(study), study.notes, language))
    else:
        print(study.summary(language, **summary_options))


def print_scoring(scoring: "Scoring", written: Destinations, as_json: bool) -> None:
    for path in written.paths:
        tell(translate(say("Wrote {path}", path=str(path)), written.language))
    tell_notes(scoring.notes, written.language)
    if as_json:
        print(to_json(scoring.record(), scoring.notes, written.language))
    else:
        print(
            *(replace(each.account(), notes=()).summary(written.language) for each in scoring.results),
            sep="\n\n",
        )


def print_projection(projection: "Projection", written: Destinations, as_json: bool) -> None:
    from factoscope.export.cells import write_csv

    if as_json:
        print(to_json(projection.record(), projection.notes, written.language))
    elif not written.paths:
        for number, block in enumerate(projection.blocks()):
            write_csv(block, text := io.BytesIO(), header=number == 0, for_excel=False)
            sys.stdout.write(text.getvalue().decode())
    tell_notes(projection.notes, written.language)

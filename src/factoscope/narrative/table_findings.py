"""What a reader must know before the results: that the table may call for another method."""

from collections.abc import Iterator

import numpy as np

from factoscope.core.numbers import ALL, dense
from factoscope.messages import say
from factoscope.model.account import Finding
from factoscope.model.wording import named
from factoscope.narrative.evidence import Evidence
from factoscope.tables.frames import Kind
from factoscope.tables.screening.profiles import look_like_counts
from factoscope.tables.weights import is_count_name

LIKE_COUNTS = say(
    "This looks like a table of counts. A PCA of counts may mostly tell large rows from "
    "small ones; correspondence analysis (factoscope ca, or fs.CA) compares their profiles."
)

_ROWS_EXAMINED, _MOST_COLUMNS = 2000, 500


def table_findings(evidence: Evidence) -> Iterator[Finding]:
    seen, model = evidence.seen, evidence.model
    if seen.table is None or model.row_kind != "observations" or model.weight_kind_ is not None:
        return
    frame, types = seen.frame, model.column_types_
    numbers = np.flatnonzero(frame.kinds <= Kind.SINGLE)
    if not 0 < len(numbers) <= _MOST_COLUMNS:
        return
    values = np.asarray(dense(frame.numbers(numbers).read(slice(0, _ROWS_EXAMINED), ALL)), float)
    if not ((values >= 0) & (values % 1 == 0)).all():
        return
    (name, *others) = frame.names[numbers].tolist()
    if not others and len(frame.names) > 2 and is_count_name(name):
        text = say(
            "This looks like a table of counts, in which {name} counts each row's observations. Analyse it "
            "as one by giving that column as the weights (--weight, or sample_weight).",
            name=named(name),
        )
        yield Finding(text, "table", None, (name,))
    elif (
        (types == "numeric").all()
        and others
        and frame.labels.dtype.kind not in "iu"
        and look_like_counts(values)
    ):
        yield Finding(LIKE_COUNTS, "table")

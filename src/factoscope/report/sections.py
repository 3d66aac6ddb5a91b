"""The body of the report: which paragraphs, figures and tables, under which headings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from factoscope.factors import factor_account
from factoscope.interpret.checks import is_factor_model
from factoscope.messages import say
from factoscope.model.axis_count import analyses_counts
from factoscope.model.summaries import with_worded_columns
from factoscope.plot.charts import largest
from factoscope.plot.observations import axis_count
from factoscope.plot.plates import Plate, standard_plates
from factoscope.report.evidence import Evidence
from factoscope.report.findings import corrected_rates
from factoscope.summary import Listing

Parts = Iterator[str | Listing]

MOST_LINES = 500
_AXES_SHOWN = 5


@dataclass(frozen=True)
class Section:
    name: str
    heading: str
    parts: list[str | Listing]
    plates: list[Plate]


def sections(evidence: Evidence) -> list[Section]:
    model, whole = evidence.model, evidence.seen.model
    if not axis_count(model):
        return []
    plates = list(standard_plates(evidence.seen, evidence.choice))
    outline: list[tuple[str, str, Any]]
    if is_factor_model(model):
        outline = [
            ("adequacy", say("Adequacy"), [_kmo(model)]),
            (
                "dimensions",
                say("Dimensions"),
                [*factor_account.count_parts(model), evidence.choice.listing()],
            ),
            ("loadings", say("Loadings"), factor_account.loading_parts(model, 0.0)),
            ("fit", say("Fit"), factor_account.fit_parts(model)),
            ("scales", say("Scales"), factor_account.scale_parts(model)),
            ("rows", say("Factor scores"), []),
        ]
    else:
        columns = say("Rows and columns") if analyses_counts(model) else say("Variables")
        outline = [
            ("dimensions", say("Dimensions"), _dimensions(evidence)),
            ("columns", columns, _columns(evidence)),
            ("groups", say("Groups of columns"), _groups(model)),
            ("rows", say("The rows"), _rows(evidence)),
        ]
    if whole is not model:
        outline.append(("clusters", say("Clusters"), whole.summary().parts))
    found = [
        Section(name, heading, list(parts), [plate for plate in plates if plate.section == name])
        for name, heading, parts in outline
    ]
    return [section for section in found if section.parts or section.plates]


def cloud_table(caption: str, cloud: Any) -> Listing:
    """Coordinates, contributions or v-tests, and cos². Of a long cloud, the points that matter most."""
    is_active, count = (
        bool(cloud.contributions.to_numpy().any()),
        min(cloud.coordinates.shape[1], _AXES_SHOWN),
    )
    tables = {"": cloud.coordinates}
    if is_active:
        tables["ctr"] = cloud.contributions
    elif hasattr(type(cloud), "v_test"):
        tables["v-test"] = cloud.v_test
    tables["cos²"] = cloud.cos2
    kept: Any = slice(None)
    if len(cloud) > MOST_LINES:
        strength = tables.get("ctr", cloud.coordinates).iloc[:, :2].abs().sum(axis=1)
        kept = largest(strength.to_numpy(), MOST_LINES)
        caption = say(
            "{title} (top {shown:,} of {total:,})", title=caption, shown=MOST_LINES, total=len(cloud)
        )
    values = np.stack([table.to_numpy()[kept, :count] for table in tables.values()], axis=2)
    names = [f"{name} {axis}" if name else f"Dim {axis}" for axis in range(1, count + 1) for name in tables]
    return Listing(
        caption, pd.DataFrame(values.reshape(len(values), -1), cloud.index[kept], names), 2, MOST_LINES
    )


def _headed(table: pd.DataFrame, *headings: str) -> pd.DataFrame:
    return table.set_axis(pd.Index(headings, object), axis=1)


def _kmo(model: Any) -> Listing:
    return Listing(say("KMO by item"), model.kmo_.per_variable.to_frame("KMO"), 2, MOST_LINES)


def _dimensions(evidence: Evidence) -> Parts:
    model = evidence.model
    yield from evidence.choice.notes
    yield Listing(say("Eigenvalues"), with_worded_columns(model.eigenvalues_), most_rows=50)
    if len(rates := corrected_rates(model)):
        yield Listing(say("Greenacre's corrected eigenvalues"), with_worded_columns(rates))
    yield evidence.choice.listing()


def _columns(evidence: Evidence) -> Parts:
    model = evidence.model
    if analyses_counts(model) and evidence.seen.cloud is not None:
        yield cloud_table(say("Rows"), evidence.seen.cloud)
    for caption, name in (
        (say("Columns"), "columns_"),
        (say("Categories"), "categories_"),
        (say("Supplementary columns"), "supplementary_columns_"),
        (say("Supplementary categories"), "supplementary_categories_"),
    ):
        if len(cloud := getattr(model, name, ())):
            yield cloud_table(caption, cloud)
    yield say("ctr: contribution to the axis, in percent. cos²: quality of representation.")


def _groups(model: Any) -> Parts:
    if hasattr(type(model), "groups_"):
        yield cloud_table(say("Groups"), model.groups_)
        yield Listing(say("RV coefficients"), model.rv_, 2, MOST_LINES)


def _rows(evidence: Evidence) -> Parts:
    if evidence.seen.cloud is None or analyses_counts(evidence.model):
        return
    if evidence.groups and len(lines := evidence.groups[1]):
        pairs = zip(lines["variable"], lines["level"], strict=True)
        names = pd.Series(
            [name if level is None else (name, level) for name, level in pairs], lines.index, object
        )
        table = pd.concat([names, lines[["effect_size", "mean", "overall_mean", "v_test"]]], axis=1)
        table = _headed(table, say("Variable"), say("effect"), say("mean"), say("overall mean"), "v-test")
        caption = say("What sets the groups of {name} apart", name=str(evidence.groups[0]))
        yield Listing(caption, table.set_axis(pd.Index(lines["group"], object)), 2, MOST_LINES)
    if evidence.outliers is not None:
        distances = (part for part in evidence.outliers.summary().parts if isinstance(part, Listing))
        yield from (replace(part, caption=say("Outliers"), most_rows=50) for part in distances)
    yield cloud_table(say("The rows"), evidence.seen.cloud)

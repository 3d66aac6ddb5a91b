"""Result tables as a reader sees them: with worded headings, and cut to what matters most."""

import re
from collections.abc import Mapping
from typing import Literal

import numpy as np
import pandas as pd

from factoscope.aliases import Label
from factoscope.messages import say
from factoscope.model.clouds import Cloud, Measure
from factoscope.summary import Listing

MOST_LINES = 500

Output = Literal["summary", "report", "paper"]
# The axes and the points of a cloud that each output has room for.
_ROOM = {"summary": (3, 20), "report": (5, MOST_LINES), "paper": (3, 60)}

# The names that tables have in Python and in files, and their headings on a page.
HEADINGS = {
    "eigenvalue": say("eigenvalue"),
    "percent": say("percent"),
    "cumulative": say("cumulative"),
    "observed": say("observed"),
    "threshold": say("chance (95%)"),
    "reduced": say("reduced matrix"),
    "reduced_threshold": say("its chance (95%)"),
    "communality": say("communality"),
    "uniqueness": say("uniqueness"),
    "complexity": say("complexity"),
    "sum_of_squares": say("sum of squares"),
    "n_items": say("items"),
    "inertia": say("inertia"),
    "df": say("df"),
    "pvalue": "p",
    "r2": "R²",
    "chi2": "χ²",
    "wilks": "Λ",
    "rows": say("rows"),
    "covariance": say("covariance"),
    "correlation": say("correlation"),
    "conditions": say("conditions"),
    "constraints": say("constraints"),
    "residual": say("residual"),
    "total": say("total"),
    "loading": say("loading"),
    "estimate": say("estimate"),
    "std_error": say("SE"),
    "lower": say("lower"),
    "upper": say("upper"),
    **{name: name.upper() for name in ("cfi", "tli", "rmsea", "srmr", "rmsr", "bic")},
    "rmsea_lower": say("90% from"),
    "rmsea_upper": say("to"),
    "delta_chi2": "Δχ²",
    "delta_df": say("Δdf"),
    "delta_cfi": "ΔCFI",
    "composite_reliability": say("composite reliability"),
    "average_variance": say("average variance extracted"),
    "kind": say("kind"),
    "index": say("index"),
    "change": say("expected value"),
    "answered": say("answers"),
    "missing": say("gaps"),
    "off_scale": say("off the scale"),
    "mean": say("mean"),
    "sd": say("SD"),
    "skew": say("skew"),
    "kurtosis": say("kurtosis"),
    "floor": say("floor (%)"),
    "ceiling": say("ceiling (%)"),
    "scale": say("scale"),
    "n_scored": say("rows"),
    "alpha_lower": say("95% from"),
    "alpha_upper": say("to"),
    "ordinal_alpha": say("ordinal α"),
    "item_rest": say("r with the rest"),
    "group": say("group"),
    "difference": say("difference"),
    "general": say("general"),
    "alpha": "α",
    "omega": "ω",
    "factor": say("factor"),
    "item_rest_correlation": say("r with the rest"),
    "alpha_if_dropped": say("α if dropped"),
}
_RULES = {
    "kaiser": say("Kaiser: above the mean eigenvalue"),
    "jolliffe": say("Jolliffe: above 0.7 times the mean"),
    "elbow": say("Cattell's elbow"),
    "broken_stick": say("Broken stick"),
    "parallel": say("Parallel analysis"),
    "parallel_reduced": say("Parallel analysis of the reduced matrix"),
    "map": say("Velicer's MAP"),
}
_PREFIXES: dict[Measure, str] = {
    "correlations": "correlation",
    "cos2": "cos2",
    "contributions": "contribution",
    "v_test": "v_test",
}


def heading(label: Label) -> Label:
    """One of our own names as a message, which translates."""
    if not isinstance(label, str):
        return label
    if numbered := re.fullmatch(r"Factor (\d+)", label):
        return say("Factor {number}", number=numbered[1])
    return HEADINGS.get(label, label)


def worded(table: pd.DataFrame, rows: bool = False) -> pd.DataFrame:
    """With headings that translate, and on request row labels too. An index of objects keeps messages."""

    def words(labels: pd.Index) -> pd.Index:
        return pd.Index([heading(label) for label in labels], object, tupleize_cols=False)

    return table.set_axis(words(table.columns), axis=1).set_axis(words(table.index) if rows else table.index)


def cloud_frame(cloud: Cloud) -> pd.DataFrame:
    """The coordinates, then every other measure, side by side."""
    measures = [
        cloud.measure(name).add_prefix(f"{_PREFIXES[name]} ") if name in _PREFIXES else cloud.measure(name)
        for name in cloud.measures
    ]
    return pd.concat([cloud.coordinates, *measures], axis=1)


def cloud_listing(cloud: Cloud, output: Output) -> Listing:
    """Coordinates, contributions or v-tests, and cos². Of a long cloud, the points that matter most."""
    (n_axes, n_points), brief = _ROOM[output], output == "summary"
    n_axes = min(len(cloud.axes), n_axes)
    tables = {"": cloud.coordinates}
    if "contributions" in cloud.measures and not cloud.role.supplementary:
        tables["ctr"] = cloud.contributions
    elif "v_test" in cloud.measures and cloud.role.is_tested:
        tables["v-test"] = cloud.measure("v_test")
    strength = np.abs(list(tables.values())[-1].to_numpy()[:, :n_axes]).max(axis=1)
    if "cos2" in cloud.measures:
        tables["cos²"] = cloud.cos2
    caption, kept = cloud.role.title, np.arange(len(cloud))
    if len(cloud) > n_points:
        kept = np.argpartition(-strength, n_points)[:n_points]
        kept = kept[np.lexsort((kept, -strength[kept]))]
        caption = say("{title} (top {shown:,} of {total:,})", title=caption, shown=n_points, total=len(cloud))
    values = np.stack([table.to_numpy()[kept, :n_axes] for table in tables.values()], axis=2)
    names = [
        cloud.axes.label(axis) if not name else name if brief else f"{name} {axis + 1}"
        for axis in range(n_axes)
        for name in tables
    ]
    frame = pd.DataFrame(values.reshape(len(kept), -1), cloud.index[kept], pd.Index(names, object))
    return Listing(caption, frame, 3 if brief else 2, n_points)


def figure_table(values: Mapping[str, float]) -> pd.DataFrame:
    """Single figures by name, as a table for a file."""
    return pd.Series(values, dtype=float).rename_axis("statistic").to_frame("value")


def rule_listing(by_rule: Mapping[str, int], heading: str) -> Listing:
    """What each rule keeps, under its full name."""
    titles = [_RULES.get(rule) or say("{share} of the inertia", share=rule) for rule in by_rule]
    table = pd.DataFrame(list(by_rule.values()), pd.Index(titles, object), pd.Index([heading], object))
    return Listing(say("Rules"), table)

"""The comparison of groups in words and tables."""

from collections.abc import Iterator

import pandas as pd

from factoscope.factors.confirmatory.confirmatory_account import ESTIMATORS
from factoscope.factors.confirmatory.group_comparison import Comparison, step_name
from factoscope.messages import say
from factoscope.model.account import Account, Entry, Finding, Passage, ResultTable, Section, Shown
from factoscope.model.listings import MOST_LINES, heading, worded
from factoscope.model.wording import joined, named, p_value, quoted
from factoscope.summary import Listing

_SHOWN = ["chi2", "df", "cfi", "rmsea", "srmr", "delta_chi2", "delta_df", "delta_pvalue", "delta_cfi"]
_WHAT = {"metric": say("loadings"), "scalar": say("intercepts"), "strict": say("residual variances")}
_POOR_CFI = 0.9


def invariance_account(found: Comparison) -> Account:
    groups = joined(
        say("{name} (n = {count:,.0f})", name=quoted(name), count=size) for name, size in found.sizes.items()
    )
    overview = say("The groups compared are {groups}.", groups=groups)
    entries: list[Entry] = [
        Passage(lambda: _tables(found)),
        ResultTable(
            "invariance",
            lambda: found.steps.assign(items=[", ".join(map(str, own)) for own in found.steps["items"]]),
        ),
        ResultTable("invariance_items", found.breaches.copy),
        ResultTable("factor_means", found.means.copy),
    ]
    method = say(
        "Invariance was tested by nested models, fitted by {estimator}. A step was taken to fail where its "
        "χ² test was significant and CFI fell by more than 0.01 (Cheung and Rensvold, 2002). Single items "
        "were examined by score tests, with Bonferroni's correction.",
        estimator=ESTIMATORS[found.method],
    )
    title = say("Measurement invariance")
    return Account(
        title,
        [overview],
        [Section("invariance", entries, title)],
        tuple(_findings(found)),
        [method],
        found.notes,
    )


def _tables(found: Comparison) -> Iterator[Shown]:
    steps = (
        found.steps[_SHOWN]
        .rename(columns={"delta_pvalue": "pvalue"})
        .astype({"df": "Int64", "delta_df": "Int64"})
    )
    steps = steps.astype({"df": object, "delta_df": object}).replace({pd.NA: None})
    yield Listing(say("Nested models"), worded(steps.set_axis(pd.Index(map(step_name, steps.index), object))))
    if len(found.means):
        caption = say(
            "Factor means, in standard deviations from those of {group}", group=quoted(found.sizes.index[0])
        )
        yield Listing(caption, worded(found.means.set_index("factor")), 2, MOST_LINES)


def _findings(found: Comparison) -> Iterator[Finding]:
    first = found.steps.iloc[0]
    if first["cfi"] < _POOR_CFI:
        text = say(
            "The model fits poorly even with nothing held equal (CFI = {cfi:.3f}), so that the steps below "
            "say little.",
            cfi=first["cfi"],
        )
        yield Finding(text, "test")
    for step, line in found.steps.dropna(subset="holds").iterrows():
        result = say("ΔCFI = {change:z.3f}, {p}", change=line["delta_cfi"], p=p_value(line["delta_pvalue"]))
        fields = {"step": step_name(step), "what": _WHAT[step], "result": result}
        if line["holds"]:
            yield Finding(
                say("Holding the {what} equal too costs little fit ({step} invariance: {result}).", **fields),
                "test",
            )
        else:
            yield Finding(
                say("The {what} differ between the groups ({step} invariance fails: {result}).", **fields),
                "test",
            )
        for breach in found.breaches[found.breaches["step"] == step].itertuples():
            fields = {"name": named(breach.item), "what": _WHAT[step], "p": p_value(breach.pvalue)}
            if pd.isna(breach.difference):
                text = say("The {what} of {name} differ ({p}).", **fields)
            else:
                text = say(
                    "The {what} of {name} differ ({p}): higher in {high} than in {low}, by {size:.2f} in "
                    "standardised units.",
                    high=quoted(breach.highest),
                    low=quoted(breach.lowest),
                    size=breach.difference,
                    **fields,
                )
            yield Finding(text, "test", None, (breach.item,))
    for line in found.means[found.means["pvalue"] < 0.05 / max(len(found.means), 1)].itertuples():
        text = say(
            "Allowing for any item that differs, the mean of {factor} in {group} lies {size:+.2f} standard "
            "deviations from that in {first} ({p}).",
            factor=named(heading(line.factor)),
            group=quoted(line.group),
            size=line.difference,
            first=quoted(found.sizes.index[0]),
            p=p_value(line.pvalue),
        )
        yield Finding(text, "test", None, (line.factor, line.group))

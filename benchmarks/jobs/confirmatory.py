"""Confirmatory models."""

from functools import partial

import numpy as np
import pandas as pd
from harness import Job, R

import factoscope as fs

FACTORS = {f"f{factor}": [f"item{at}" for at in range(factor, 50, 6)] for factor in range(6)}
MODEL = "\n".join(f"{name} =~ {' + '.join(items)}" for name, items in FACTORS.items())


def items(levels=None, groups=None, missing=0.0):
    """3,000 rows of 50 items, with small cross-loadings that the model lacks."""
    generator = np.random.default_rng(0)
    loadings = generator.normal(0, 0.03, (50, 6))
    loadings[np.arange(50), np.arange(50) % 6] = generator.uniform(0.45, 0.8, 50)
    factors = generator.standard_normal((3000, 6)) + generator.normal(0, 0.5, (3000, 1))
    values = factors @ loadings.T + generator.normal(0, 0.7, (3000, 50))
    if levels:
        values = 1.0 + np.digitize(
            values + generator.uniform(-0.5, 0.5, 50), np.linspace(-1.4, 1.4, levels - 1)
        )
    table = pd.DataFrame(values).add_prefix("item").mask(generator.random(values.shape) < missing)
    return table.assign(group=np.arange(3000) % groups) if groups else table


def ours(df, **options):
    model = fs.CFA(FACTORS, **options).fit(df)
    statistics, *_ = model.statistics_, model.loadings_, model.standard_errors_
    return statistics["chi2"], 1000 * statistics["cfi"]


def semopy(df):
    import semopy

    model = semopy.Model(MODEL)
    model.fit(df)
    model.inspect(std_est=True)
    statistics = semopy.calc_stats(model).iloc[0]
    return statistics["chi2"], 1000 * statistics["CFI"]


def lavaan(options="", suffix=""):
    fit = f'fit <- cfa("{MODEL}", df, std.lv = TRUE{options}); standardizedSolution(fit)'
    return R("lavaan", f'{fit}; fitMeasures(fit, c("chisq{suffix}", "cfi{suffix}")) * c(1, 1000)')


STEPS = f"""
    equal <- c("loadings", "intercepts", "residuals")
    sapply(0:3, function(step) {{
        fit <- cfa("{MODEL}", df, group = "group", group.equal = c("", equal)[seq_len(step + 1)])
        fitMeasures(fit, c("chisq", "cfi", "rmsea", "srmr"))[["chisq"]]
    }})
"""
JOBS = [
    Job("ML, 3,000 × 50, 6 factors", items, ours, {"lavaan": lavaan(), "semopy": semopy}, "10×", 1e-4),
    Job(
        "WLSMV on the same, five-point items",
        partial(items, levels=5),
        partial(ours, ordinal=True),
        {"lavaan": lavaan(", ordered = TRUE", ".scaled")},
        "10× lavaan",
        1e-4,
    ),
    Job(
        "Invariance on the same, 4 groups, 4 steps",
        partial(items, groups=4),
        lambda df: fs.invariance(fs.CFA(FACTORS), df, by="group")["chi2"],
        {"lavaan": R("lavaan", STEPS)},
        "10× lavaan",
        1e-6,
    ),
    # lavaan takes over five minutes here, so the tests compare with it on a smaller table.
    Job("Full-information ML on the same, 2% gaps", partial(items, missing=0.02), ours),
]

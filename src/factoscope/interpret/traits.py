"""What sets a group of rows apart, in words and as a short table, from the lines of `describe_groups`."""

import pandas as pd

from factoscope.messages import say
from factoscope.model.wording import joined, named, quoted

_LEAST_EFFECT, _LEAST_P = 0.3, 0.001
_OWN_LEVEL = 0.9  # of a group's rows, to hold one level, and of that level's rows, to be in the group


def without_mirrors(lines: pd.DataFrame) -> pd.DataFrame:
    """One group's lines, less the levels that it lacks only because it favours another of that variable."""
    above = lines["effect_size"] > 0
    return lines[above | ~lines["variable"].isin(lines.loc[above, "variable"])]


def marked(lines: pd.DataFrame, most: int = 3) -> pd.DataFrame:
    """The lines of one group that deserve a sentence. A level that all but defines the group speaks first."""
    lines = without_mirrors(
        lines[(lines["effect_size"].abs() >= _LEAST_EFFECT) & (lines["p_value"] < _LEAST_P)]
    )
    defines = (lines["kind"] == "category") & (lines["mean"] >= _OWN_LEVEL) & (lines["effect_size"] > 0)
    return pd.concat([lines[defines], lines[~defines]]).drop_duplicates("variable").head(most)


def traits(lines: pd.DataFrame) -> str:
    """As in "higher energy and “sex: male” (80%, against 50% overall)"."""
    phrases = []
    for line in lines.itertuples():
        if line.kind == "numeric":
            name = named(line.variable)
            phrases.append(
                say("higher {name}", name=name) if line.effect_size > 0 else say("lower {name}", name=name)
            )
        else:
            shares = {"own": line.mean, "overall": line.overall_mean}
            name = quoted(line.variable, line.level)
            phrases.append(say("{name} ({own:.0%}, against {overall:.0%} overall)", name=name, **shares))
    return joined(phrases)


def trait_table(lines: pd.DataFrame) -> pd.DataFrame:
    """With worded headings, and keyed by the variable or by (variable, level)."""
    pairs = zip(lines["variable"], lines["level"], strict=True)
    return pd.DataFrame(
        lines[["effect_size", "mean", "overall_mean", "v_test"]].to_numpy(float),
        pd.Index(
            [name if level is None else (name, level) for name, level in pairs], object, tupleize_cols=False
        ),
        pd.Index([say("effect"), say("mean"), say("overall mean"), "v-test"], object),
    )

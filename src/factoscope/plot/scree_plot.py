"""The scree plot, with the cut-offs of the rules for the number of axes."""

from typing import Literal, get_args

import numpy as np

from factoscope.errors import require_choice
from factoscope.interpret import choose_dimensions
from factoscope.messages import say
from factoscope.model.ordination import Ordination
from factoscope.plot import style
from factoscope.plot.charts import titled
from factoscope.plot.maps import axis_positions
from factoscope.plot.scene import Axis, Boxes, Dots, Key, Label, Layer, Lines, Scene, segment

Rules = Literal["main", "all"]


def scree_plot(
    model: Ordination,
    top: int = 12,
    colour: str | None = None,
    rules: Rules = "main",
) -> Scene:
    """The bars that `choose_dimensions` recommends are dark. Each key gives the count that its rule keeps."""
    require_choice("rules", rules, get_args(Rules))
    axis_positions(1, len(model.kept_axes()))
    choice = choose_dimensions(model)
    table, counts = choice.thresholds.head(max(top, 1)), choice.by_rule
    values, places = table["eigenvalue"].to_numpy(), np.arange(len(table), dtype=float)
    total = model.kept_axes().total
    ceiling, right = 1.08 * np.nanmax(table.to_numpy()), len(table) - 0.4
    colour = colour or style.BLUE
    colours = np.where(
        places < choice.recommended, colour, style.shades(np.array([0.33]), (style.WHITE, colour))[0]
    )
    layers: list[Layer] = [
        Boxes(np.column_stack([places - 0.42, 0 * values, places + 0.42, values]), colours)
    ]
    keys = [Key(say("Recommended: {count}", count=choice.recommended), colour, "square")]

    def cut_off(rule: str, name: str, path: np.ndarray, colour: str, dashed: bool = True) -> None:
        layers.append(Lines([path], colour, 1.2, dashed))
        text = say("{rule}: {count}", rule=name, count=counts[rule]) if rule in counts else name
        keys.append(Key(text, colour, "line", dashed))

    if "parallel" in table:
        chance = np.column_stack([places, table["parallel"]])
        cut_off("parallel", say("Parallel analysis"), chance, style.RED, dashed=False)
        layers.append(Dots(chance, style.RED, radius=2))
    mean = table["kaiser"].iloc[0]
    # One reference is enough: chance where it is known, and otherwise the mean. A table gives the others.
    cuts = [table["parallel"].to_numpy()] if "parallel" in table else []
    if rules == "all" or not cuts:
        cut_off("kaiser", "Kaiser", segment(-0.6, mean, right, mean), style.INK)
        cuts.append(mean)
    if rules == "all":
        cut_off("jolliffe", "Jolliffe", segment(-0.6, 0.7 * mean, right, 0.7 * mean), style.GREEN)
        cuts.append(0.7 * mean)
        if (enough := counts.get("80%", np.inf)) <= len(table):
            edge = segment(enough - 0.5, 0, enough - 0.5, ceiling)
            cut_off("80%", say("80% of the inertia"), edge, style.PURPLE)
        if (bend := counts.get("elbow", len(table))) < len(table):
            layers.append(Dots(np.array([[bend, values[bend]]]), style.INK, "diamond", hollow=True))
            text = say("{rule}: {count}", rule=say("Before the elbow"), count=bend)
            keys.append(Key(text, style.INK, "diamond", True))
    tops = values
    for line in np.sort(np.broadcast_arrays(values, *cuts)[1:], axis=0):
        tops = np.where(line < tops + 0.08 * ceiling, np.maximum(tops, line), tops)
    foot = mean if 0.7 * mean < 0.075 * ceiling else 0.0
    return Scene(
        titled(say("Eigenvalues"), len(table), len(choice.thresholds)),
        Axis(say("Dimension"), (-0.6, right), tuple(str(place + 1) for place in range(len(table)))),
        Axis(say("Eigenvalue"), (0, ceiling)),
        tuple(layers),
        tuple(
            _share_label(*bar, total, ceiling, foot)
            for bar in zip(places, values, tops, colours, strict=True)
        ),
        tuple(keys),
        size=(float(np.clip(42 * len(table), 260, 480)), 210),
        least_width=30 * len(table),
    )


def _share_label(
    place: float, value: float, top: float, colour: str, total: float, ceiling: float, foot: float
) -> Label:
    """At the foot of the bar, clear of the rules' lines; or over the `top` of one too low to hold it."""
    inside = value > foot + 0.075 * ceiling
    ink = style.WHITE if inside and style.lightness(colour) < 0.53 else style.INK
    text = say("{share:.1%}", share=float(value / total))
    return Label(place, 0.038 * ceiling + (foot if inside else top), text, ink, "pinned", room=0.84)

"""The figures of a clustering."""

from dataclasses import replace

import numpy as np
import pandas as pd

from factoscope.aliases import Label
from factoscope.clusters.hcpc import HCPC
from factoscope.core.types import Floats, Integers
from factoscope.errors import DataError
from factoscope.interpret.observations import Observations
from factoscope.messages import say
from factoscope.model.interface import Model, require_model
from factoscope.plot import style
from factoscope.plot.charts import by_main_column, heat_map, largest, titled
from factoscope.plot.colouring import Grouping, grouping
from factoscope.plot.density import MOST_DOTS
from factoscope.plot.figure_options import Outline
from factoscope.plot.map_contents import rows_map
from factoscope.plot.maps import Map
from factoscope.plot.scene import Axis, Boxes, Key, Layer, Lines, Scale, Scene, segment

_GAINS, _NAMED_LEAVES = 10, 50


def require_clusters(model: Model) -> HCPC:
    if (clustering := require_model(model, "A figure").clustering()) is None:
        raise DataError(f"This figure needs clusters, which {type(model).__name__} lacks. Fit an HCPC.")
    return clustering


def cluster_colours(seen: Observations) -> Grouping:
    names = require_clusters(seen.model).cluster_names_
    clusters = pd.Categorical.from_codes(seen.clusters, names)
    colours = grouping(say("Clusters"), clusters)
    # A sample can miss a cluster, and the smallest are pooled: the others must keep their colours.
    numbers = names.get_indexer([key.text for key in colours.keys[: colours.n_named]])
    keys = [
        Key(key.text, style.group_colour(number), style.group_shape(number))
        for key, number in zip(colours.keys, numbers, strict=False)
    ]
    return replace(colours, keys=(*keys, *colours.keys[len(keys) :]))


def cluster_map(seen: Observations) -> Map:
    clustering = require_clusters(seen.model)
    chart = rows_map(seen)
    title = (
        say("Clusters on the map of the rows")
        if clustering.has_structure_
        else say("Slices of one cloud (no evidence of clusters)")
    )
    # The hull of a crowd is drawn by its few outliers, and says nothing of the rest.
    outline: Outline = "hull" if len(chart.series[0]) <= MOST_DOTS else "ellipse"
    return replace(chart, title=title, color=cluster_colours(seen), outline=outline)


def profile_map(model: Model, top: int = 30) -> Scene:
    table = require_clusters(model).profiles_
    names = [variable if level == "" else (variable, level) for variable, level in table.index]
    table = table.set_axis(pd.Index(names, object, tupleize_cols=False)).fillna(0)
    shown = table.iloc[largest(np.abs(table.to_numpy()).max(axis=1), top)]
    shown = shown.loc[by_main_column(shown - shown.to_numpy().min()).index]
    reach = float(np.clip(np.abs(shown.to_numpy()).max(), 1, 3))
    scale = Scale(say("Effect (std. dev.)"), -reach, reach, style.DIVERGING)
    return heat_map(titled(say("Cluster profiles"), len(shown), len(table)), shown, scale)


def tree_plot(given: Model, top: int = 60) -> Scene:
    """The tree's `top` branches. A split's height is its gain, so the bars beside it share its scale."""
    model = require_clusters(given)
    tree, leaves, labels, count = model.tree_, model.leaves_, model.labels_, model.n_clusters_
    size = len(tree) + 1
    children, heights = tree[:, :2].astype(int), np.append(np.zeros(size), tree[:, 2])
    tips = _tips(children, min(max(top, count), size))
    owners = _owners(children, leaves, labels, count)
    places = dict(zip(tips, np.arange(len(tips), dtype=float), strict=True))
    cut = (heights[-count] + heights[min(1 - count, -1)]) / 2
    paths: dict[int, list[Floats]] = {}
    for node in range(2 * size - len(tips), 2 * size - 1):
        pair = children[node - size]
        places[node] = (places[pair[0]] + places[pair[1]]) / 2
        for child in pair:
            foot = 0 if child in tips else heights[child]
            # A branch keeps its colour up to the cut.
            turn = min(heights[node], max(cut, foot))
            stem = [(places[child], foot), (places[child], turn)]
            elbow = [(places[child], turn), (places[child], heights[node]), (places[node], heights[node])]
            paths.setdefault(int(owners[child]), []).append(np.array(stem))
            paths.setdefault(int(owners[node]), []).append(np.array(elbow))
    layers: list[Layer] = [
        Lines(own, style.group_colour(owner) if owner >= 0 else style.INK, 1.3)
        for owner, own in paths.items()
    ]
    gains, step, is_ward = tree[::-1, 2][:_GAINS], len(tips) / 40, model.linkage == "ward"
    lefts = len(tips) + step * (1.5 + np.arange(len(gains)))
    shades = np.where(np.arange(len(gains)) < count - 1, style.INK, style.FAINT)
    layers.append(Boxes(np.column_stack([lefts, 0 * gains, lefts + 0.75 * step, gains]), shades))
    right = lefts[-1] + 1.5 * step
    layers.append(Lines([segment(-0.5 - step, cut, right, cut)] * (count > 1), style.MUTED, 0.9, dashed=True))
    names: tuple[Label, ...] = ()
    if len(tips) == size <= _NAMED_LEAVES:
        rows = dict(zip(leaves.tolist(), model.clusters_.index, strict=True))
        names = tuple(rows[tip] for tip in tips)
    keys = [
        Key(model.cluster_names_[owner], style.group_colour(owner), "line")
        for owner in sorted(paths)
        if owner >= 0
    ]
    foot = say("The last {count:,} branches of the tree", count=len(tips)) if len(tips) < size else ""
    return Scene(
        say("Dendrogram"),
        Axis(foot, (-0.5 - step, right), names),
        Axis(say("Inertia gain") if is_ward else say("Distance"), (0, 1.05 * heights[-1] or 1)),
        tuple(layers),
        keys=(
            *keys[:12],
            Key(say("Cut"), style.MUTED, "line", True),
            Key(say("Gain of each split") if is_ward else say("Height of each split"), style.INK, "square"),
        ),
        size=(max(400, 15.5 * len(names)), 290),
        least_width=max(200, 13 * len(names)),
    )


def _tips(children: Integers, count: int) -> list[int]:
    """The nodes that end the tree when it is cut into `count` branches, from left to right."""
    size = len(children) + 1
    tips, waiting = [], [2 * size - 2]
    while waiting:
        node = waiting.pop()
        if node > 2 * size - count - 1:
            waiting += children[node - size].tolist()
        else:
            tips.append(node)
    return tips


def _owners(children: Integers, leaves: Integers, labels: Integers, count: int) -> Integers:
    """For each node under the cut, the cluster that most of its branch joined once consolidated; else -1."""
    size = len(children) + 1
    branches = np.full(2 * size - 1, -1)
    branches[_tips(children, count)] = np.arange(count)
    for node in range(2 * size - count - 1, size - 1, -1):
        branches[children[node - size]] = branches[node]
    held = leaves >= 0
    votes = np.bincount(branches[leaves[held]] * count + labels[held], minlength=count**2)
    return np.append(votes.reshape(count, count).argmax(axis=1), -1)[branches]

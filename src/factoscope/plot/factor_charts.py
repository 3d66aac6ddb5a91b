"""The loadings of a factor analysis, as a heat map."""

import numpy as np
import pandas as pd

from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.model.clouds import ColumnCloud
from factoscope.model.ordination import Ordination
from factoscope.plot import style
from factoscope.plot.charts import by_main_column, heat_map, largest, titled
from factoscope.plot.maps import axis_positions
from factoscope.plot.scene import Scale, Scene

MOST_ITEMS = 100


def ranked_loadings(model: Ordination, top: int) -> tuple[pd.DataFrame, int]:
    if (cloud := model.clouds().get("columns")) is None:
        raise DataError(f"This {type(model).__name__} has no numeric columns, so no loadings. Use cos2.")
    table = cloud.measure("correlations") if isinstance(cloud, ColumnCloud) else cloud.coordinates
    axis_positions(1, table.shape[1])
    names = pd.Index([cloud.axes.label(position) for position in range(len(cloud.axes))], object)
    strongest = largest(np.abs(table.to_numpy()).max(axis=1), top)
    return by_main_column(table.set_axis(names, axis=1).iloc[strongest]), len(table)


def loading_map(model: Ordination, cutoff: float = 0.0, top: int = MOST_ITEMS) -> Scene:
    table, total = ranked_loadings(model, top)
    title = (
        say("Loadings") if model.clouds()["columns"].kind == "loadings" else say("Correlations with the axes")
    )
    return heat_map(titled(title, len(table), total), table, Scale("", -1, 1, style.DIVERGING), cutoff)

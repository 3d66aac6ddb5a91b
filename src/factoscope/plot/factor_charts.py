"""The loadings of a factor analysis, as a heat map."""

from typing import Any

import numpy as np
import pandas as pd

from factoscope.errors import DataError
from factoscope.interpret.checks import is_factor_model
from factoscope.messages import say
from factoscope.plot import style
from factoscope.plot.charts import by_main_column, heat_map, largest, titled
from factoscope.plot.map_contents import axis_label
from factoscope.plot.maps import axis_positions
from factoscope.plot.observations import axis_count
from factoscope.plot.scene import Scale, Scene

MOST_ITEMS = 100


def ranked_loadings(model: Any, top: int) -> tuple[pd.DataFrame, int]:
    if not is_factor_model(model) and not len(getattr(model, "columns_", ())):
        raise DataError(f"This {type(model).__name__} has no numeric columns, so no loadings. Use cos2.")
    table = model.loadings_ if is_factor_model(model) else model.columns_.correlations
    axis_positions(1, table.shape[1])
    names = pd.Index([axis_label(model, position) for position in range(axis_count(model))], object)
    strongest = largest(np.abs(table.to_numpy()).max(axis=1), top)
    return by_main_column(table.set_axis(names, axis=1).iloc[strongest]), len(table)


def loading_map(model: Any, cutoff: float = 0.0, top: int = MOST_ITEMS) -> Scene:
    table, total = ranked_loadings(model, top)
    title = say("Loadings") if is_factor_model(model) else say("Correlations with the axes")
    return heat_map(titled(title, len(table), total), table, Scale("", -1, 1, style.DIVERGING), cutoff)

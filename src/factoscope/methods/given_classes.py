"""Classes that come apart from their table, as scikit-learn's `y`."""

import warnings

import numpy as np
import pandas as pd

from factoscope.aliases import TableLike
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.tables.containers import open_frame
from factoscope.tables.frames import LabelledFrame
from factoscope.tables.sources import is_streamed


def with_classes(table: TableLike, classes: object) -> LabelledFrame:
    if classes is None or is_streamed(table):
        raise DataError(
            say(
                "This estimator requires y to be passed, but the target y is None or the table is streamed. "
                "Name the column of the classes in `classes`."
            )
        )
    frame = open_frame(table)
    values = classes.array if isinstance(classes, pd.Series) else np.asarray(classes)
    if values.ndim == 2 and values.shape[1] == 1:
        from sklearn.exceptions import DataConversionWarning

        warnings.warn("A column-vector y was passed when a 1d array was expected.", DataConversionWarning, 2)
        values = values.ravel()
    if values.shape != (frame.n_rows,):
        raise DataError(
            say(
                "Expected one class for each of {n_rows} rows, got shape {shape}.",
                n_rows=frame.n_rows,
                shape=values.shape,
            )
        )
    column = pd.Series(values, name=classes.name if isinstance(classes, pd.Series) else None)
    if column.dtype.kind == "f" and (np.isinf(column).any() or (column % 1 > 0).any()):
        raise DataError(
            say("Unknown label type: y is continuous or holds infinity, and so names no classes.")
        )
    name = column.name if isinstance(column.name, str) else "class"
    while name in frame.names:
        name += "_"
    return LabelledFrame(frame, column.rename(name))

"""Where points may lie, from their positions over many draws."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import chdtri, fdtri, stdtrit

from factoscope.core.sampling_support import Support
from factoscope.core.types import Floats
from factoscope.errors import DataError
from factoscope.messages import say

_MANY = 1e9


@dataclass(frozen=True, eq=False, repr=False)
class Regions:
    """Confidence regions around `coordinates`.

    `covariances` is point × axis × axis: those of the normal laws whose ellipses are the regions. They are
    wider than `standard_errors` where these rest on few `degrees` of freedom.
    """

    coordinates: pd.DataFrame
    covariances: Floats
    confidence: float
    degrees: Floats | float = _MANY

    def __len__(self) -> int:
        return len(self.coordinates)

    def __repr__(self) -> str:
        return f"<{self.confidence:.0%} regions of {len(self):,} points, with intervals and ellipses(axes)>"

    @cached_property
    def standard_errors(self) -> pd.DataFrame:
        """By point and axis."""
        widening = np.reshape(_widening(self.degrees, self.confidence), (-1, 1))
        errors = np.sqrt(self.covariances.diagonal(axis1=1, axis2=2) / widening)
        return pd.DataFrame(errors, self.coordinates.index, self.coordinates.columns)

    @cached_property
    def intervals(self) -> pd.DataFrame:
        """For each axis, the columns `coordinate`, `lower` and `upper`."""
        student = np.reshape(stdtrit(self.degrees, (1 + self.confidence) / 2), (-1, 1))
        center, margin = self.coordinates, self.standard_errors * student
        table = pd.concat({"coordinate": center, "lower": center - margin, "upper": center + margin}, axis=1)
        return table.swaplevel(axis=1)[center.columns]

    def ellipses(self, axes: tuple[int, int] = (1, 2)) -> pd.DataFrame:
        """Each point's ellipse in a plane, as matplotlib takes it: `x`, `y`, `width`, `height`, `angle`."""
        count = self.coordinates.shape[1]
        if len(axes) != 2 or not all(axis in range(1, count + 1) for axis in axes):
            raise DataError(
                say("axes must be two numbers from 1 to {count}, not {axes!r}.", count=count, axes=axes)
            )
        plane = [axis - 1 for axis in axes]
        variances, directions = np.linalg.eigh(self.covariances[:, plane][:, :, plane])
        height, width = 2 * np.sqrt(variances.clip(0) * chdtri(2, 1 - self.confidence)).T
        angle = np.degrees(np.arctan2(directions[:, 1, 1], directions[:, 0, 1])) % 180
        x, y = self.coordinates.to_numpy()[:, plane].T
        table = {"x": x, "y": y, "width": width, "height": height, "angle": angle}
        return pd.DataFrame(table, self.coordinates.index)


class Scatter:
    """The running spread of points around where the whole table puts them."""

    def __init__(self, reference: pd.DataFrame) -> None:
        self._reference, self._origin, self._count = reference, reference.to_numpy(), 0
        self._products = np.zeros((*reference.shape, reference.shape[1]))

    def add(self, coordinates: Floats) -> None:
        steps = coordinates - self._origin
        self._products += steps[:, :, None] * steps[:, None, :]
        self._count += 1

    def regions(self, confidence: float, support: Support) -> Regions:
        """Gamma weights give (n − 1) / (n + 1) of the unbiased variance, and the draws add their doubt."""
        degrees = np.maximum(1 / (1 / support.degrees + 1 / self._count), 2)
        factors = (support.rows + 1) / (support.rows - 1) * _widening(degrees, confidence) / self._count
        return Regions(self._reference, self._products * factors[:, None, None], confidence, degrees)


def _widening(degrees: Floats | float, confidence: float) -> Floats:
    """Hotelling's T² in a plane, over the χ² that would hold were the covariances known."""
    return np.asarray(
        2 * degrees / (degrees - 1) * fdtri(2, degrees - 1, confidence) / chdtri(2, 1 - confidence)
    )

"""The metric of a plain PCA, for the methods that constrain one."""

import numpy as np

from factoscope.errors import require_choice
from factoscope.model.triplet_analysis import Analysis
from factoscope.model.triplet_results import NumericColumns
from factoscope.model.weighting import Weighting, standard_scale
from factoscope.preprocessing.pipeline import Prepared


class ScaledNumbers(Analysis, NumericColumns):
    accepts = "numbers"
    scale: bool

    def weighting(self, prepared: Prepared) -> Weighting:
        require_choice("scale", self.scale if not isinstance(self.scale, np.bool_) else True, (True, False))
        return Weighting(standard_scale(prepared, self.scale), np.ones(len(prepared.layout.active)))

"""A method defined outside the package, on public names alone: PCA with Pareto scaling."""

import numpy as np

import factoscope as fs
from factoscope.model import NumericColumns, Weighting, standard_scale


class ParetoPCA(fs.Analysis, NumericColumns):
    title, accepts = "PCA with Pareto scaling", "numbers"

    def __init__(self, n_components=5, *, supplementary=None):
        self.n_components = n_components
        self.supplementary = supplementary

    def weighting(self, prepared):
        scale = standard_scale(prepared)
        numbers = slice(prepared.moments.n_numbers)
        scale[numbers] = np.sqrt(scale[numbers])
        return Weighting(scale, np.ones(len(prepared.layout.active)))

    def method_sentences(self):
        yield from super().method_sentences()
        yield "Each column was divided by the square root of its standard deviation."

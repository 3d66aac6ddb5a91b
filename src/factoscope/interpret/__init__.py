"""Reading the axes: how many to keep, what they mean, which rows stand out, and how stable it all is."""

from factoscope.interpret.axis_description import describe_axes
from factoscope.interpret.bootstrap_intervals import Stability, bootstrap
from factoscope.interpret.confidence_regions import Regions
from factoscope.interpret.dimension_choice import DimensionChoice, choose_dimensions
from factoscope.interpret.distance_tests import permanova
from factoscope.interpret.group_description import describe_groups
from factoscope.interpret.outlier_detection import Outliers, outliers
from factoscope.interpret.permutation_tests import permutation_test

__all__ = [
    "DimensionChoice",
    "Outliers",
    "Regions",
    "Stability",
    "bootstrap",
    "choose_dimensions",
    "describe_axes",
    "describe_groups",
    "outliers",
    "permanova",
    "permutation_test",
]

"""The interface between the methods and the tools. These names are all that a new method needs."""

from factoscope.model.account import Account, Chart, Finding, Passage, ResultTable, Section
from factoscope.model.chance import Chance, Recommendation
from factoscope.model.clouds import CategoryCloud, Cloud, ColumnCloud
from factoscope.model.interface import Model
from factoscope.model.ordination import Ordination
from factoscope.model.triplet_analysis import Analysis
from factoscope.model.triplet_results import Categories, NumericColumns
from factoscope.model.weighting import Weighting, standard_scale
from factoscope.preprocessing.pipeline import Prepared

__all__ = [
    "Account",
    "Analysis",
    "Categories",
    "CategoryCloud",
    "Chance",
    "Chart",
    "Cloud",
    "ColumnCloud",
    "Finding",
    "Model",
    "NumericColumns",
    "Ordination",
    "Passage",
    "Prepared",
    "Recommendation",
    "ResultTable",
    "Section",
    "Weighting",
    "standard_scale",
]

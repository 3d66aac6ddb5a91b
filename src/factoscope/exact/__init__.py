"""Exact arithmetic for courses: joint laws and PCA, in fractions, radicals and symbols, step by step."""

from factoscope.exact.laws.independence import Independence
from factoscope.exact.laws.joint_law import JointLaw
from factoscope.exact.laws.law import Law
from factoscope.exact.multivariate.exact_pca import ExactPCA, pca
from factoscope.exact.solutions.worked_solution import Steps
from factoscope.exact.syntax.expression_parser import Integers, parse

__all__ = ["ExactPCA", "Independence", "Integers", "JointLaw", "Law", "Steps", "parse", "pca"]

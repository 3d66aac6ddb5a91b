"""Exact arithmetic for courses: laws, PCA, correspondence analysis and classification, step by step."""

from factoscope.exact.laws.distribution import Answer, Distribution, define
from factoscope.exact.laws.draws import Draws
from factoscope.exact.laws.independence import Independence
from factoscope.exact.laws.joint_law import JointLaw
from factoscope.exact.laws.law import Law
from factoscope.exact.laws.named_laws import NamedLaw
from factoscope.exact.multivariate.exact_ca import ExactCA, ca
from factoscope.exact.multivariate.exact_hierarchy import ExactHierarchy, hierarchy
from factoscope.exact.multivariate.exact_kmeans import ExactKMeans, kmeans
from factoscope.exact.multivariate.exact_pca import ExactPCA, pca
from factoscope.exact.solutions.worked_solution import Steps
from factoscope.exact.syntax.expression_parser import Integers, parse

__all__ = [
    "Answer",
    "Distribution",
    "Draws",
    "ExactCA",
    "ExactHierarchy",
    "ExactKMeans",
    "ExactPCA",
    "Independence",
    "Integers",
    "JointLaw",
    "Law",
    "NamedLaw",
    "Steps",
    "ca",
    "define",
    "hierarchy",
    "kmeans",
    "parse",
    "pca",
]

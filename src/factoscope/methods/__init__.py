"""PCA and its siblings, on one base."""

from factoscope.methods.ca import CA
from factoscope.methods.class_pca import BetweenPCA, WithinPCA
from factoscope.methods.famd import FAMD
from factoscope.methods.imputer import Imputer
from factoscope.methods.mca import MCA
from factoscope.methods.mfa import MFA
from factoscope.methods.pca import PCA

__all__ = ["CA", "FAMD", "MCA", "MFA", "PCA", "BetweenPCA", "Imputer", "WithinPCA"]

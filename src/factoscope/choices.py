"""The values that options take. This module loads no library, so that `--help` can list them quickly."""

from typing import Literal

Language = Literal["en", "fr"]
Missing = Literal["impute", "error", "drop"]
MissingCategories = Literal["passive", "level", "impute"]
MissingPairs = Literal["pairwise", "drop", "error"]
Unknown = Literal["error", "ignore"]
Solver = Literal["auto", "covariance", "gram", "krylov"]
Extraction = Literal["minres", "ml", "paf", "principal"]
CorrelationKind = Literal["pearson", "spearman", "polychoric", "tetrachoric", "polyserial", "mixed"]
Scoring = Literal["regression", "bartlett", "ten_berge", "anderson_rubin"]
RotationName = Literal[
    "varimax",
    "quartimax",
    "equamax",
    "parsimax",
    "promax",
    "oblimin",
    "quartimin",
    "geomin",
    "crawford_ferguson",
    "bifactor",
    "biquartimin",
    "target",
    "none",
]
Preprocess = Literal["log", "clr", "hellinger"]
Linkage = Literal["ward", "average", "complete", "single"]
DistanceCorrection = Literal["lingoes", "cailliez"]

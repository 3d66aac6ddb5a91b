"""The names under which classes are stored. These names, and the classes' fields, are the file format.

A class may move, but a change to a name or a field needs a new format version and a migration.
"""

from importlib import import_module
from typing import Any

ESTIMATORS = {
    "PCA": "methods.pca.PCA",
    "CA": "methods.ca.CA",
    "MCA": "methods.mca.MCA",
    "FAMD": "methods.famd.FAMD",
    "MFA": "methods.mfa.MFA",
    "BetweenPCA": "methods.class_pca.BetweenPCA",
    "WithinPCA": "methods.class_pca.WithinPCA",
    "Imputer": "methods.imputer.Imputer",
    "FactorAnalysis": "factors.factor_analysis.FactorAnalysis",
    "HCPC": "clusters.hcpc.HCPC",
}
RECORDS = {
    "analysis": "model.fitted.Fitted",
    "layout": "tables.layout.Layout",
    "row_count": "core.row_count.RowCount",
    "moments": "core.moments.Moments",
    "triplet": "core.triplet.Triplet",
    "decomposition": "core.decomposition.Decomposition",
    "completion": "preprocessing.imputation.Completion",
    "filler": "core.iterative_pca.Filler",
    "full_law": "core.normal_law.FullLaw",
    "factor_law": "core.normal_law.FactorLaw",
    "groups": "methods.mfa_groups.Groups",
    "group": "methods.mfa_groups.Group",
    "imputer": "methods.imputer.FittedImputer",
    "factors": "factors.factor_results.Fitted",
    "items": "factors.items.Items",
    "correlation": "tables.correlation.Correlation",
    "rotation": "factors.rotation.Rotation",
    "scorer": "factors.scores.Scorer",
    "clusters": "clusters.hcpc.Clusters",
    "verdict": "clusters.verdict.Verdict",
}


def name_of(value: Any, names: dict[str, str]) -> str | None:
    home = f"{type(value).__module__}.{type(value).__qualname__}"
    return next((name for name, path in names.items() if home == f"factoscope.{path}"), None)


def resolve(name: str, names: dict[str, str]) -> Any:
    module, _, kind = names[name].rpartition(".")
    return getattr(import_module(f"factoscope.{module}"), kind)

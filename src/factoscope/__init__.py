"""Exploratory multivariate analysis: PCA, CA, MCA, FAMD, MFA, factor analysis and clustering."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from factoscope.registry import BUILT_IN

__version__ = "0.2.0"

# Names load on first use, so that `factoscope --help` does not wait for NumPy and no one waits for SymPy.
_SUBPACKAGES = ("exact", "plot")
_NAMES = {
    "errors": ("DataError", "DataWarning"),
    "registry": ("register",),
    "model": ("Analysis", "Finding"),
    "tables.files": ("read_table", "scan_table"),
    "factors": (
        "Correlation",
        "bartlett_sphericity",
        "bartlett_variances",
        "correlate",
        "kmo",
        "prune_by_kmo",
        "rotate",
        "invariance",
        "congruence",
        "compare_factor_counts",
        "omega",
        "score_scales",
        "screen",
    ),
    "interpret": (
        "bootstrap",
        "choose_dimensions",
        "describe_axes",
        "describe_groups",
        "outliers",
        "permanova",
        "permutation_test",
    ),
    "interpret.orientation": ("flip", "name_axes"),
    "narrative": ("findings",),
    "report.reporting": ("show_report", "write_report"),
    "export": ("write_coordinates", "write_tables"),
    "storage": ("load", "save"),
    "study": ("Study", "analyze"),
}
_HOME = {name: module for module, names in _NAMES.items() for name in names}
_METHODS = {method.name: method for method in BUILT_IN}

if TYPE_CHECKING:
    from factoscope import exact, plot
    from factoscope.clusters import HCPC
    from factoscope.errors import DataError, DataWarning
    from factoscope.export import write_coordinates, write_tables
    from factoscope.factors import (
        CFA,
        Correlation,
        FactorAnalysis,
        bartlett_sphericity,
        bartlett_variances,
        compare_factor_counts,
        congruence,
        correlate,
        invariance,
        kmo,
        omega,
        prune_by_kmo,
        rotate,
        score_scales,
        screen,
    )
    from factoscope.interpret import (
        bootstrap,
        choose_dimensions,
        describe_axes,
        describe_groups,
        outliers,
        permanova,
        permutation_test,
    )
    from factoscope.interpret.orientation import flip, name_axes
    from factoscope.methods.ca import CA
    from factoscope.methods.canonical import RDA, CanonicalCA
    from factoscope.methods.class_analyses import (
        BetweenCA,
        BetweenMCA,
        BetweenPCA,
        WithinCA,
        WithinMCA,
        WithinPCA,
    )
    from factoscope.methods.coinertia import CoInertia
    from factoscope.methods.discriminant import DiscriminantAnalysis
    from factoscope.methods.famd import FAMD
    from factoscope.methods.imputer import Imputer
    from factoscope.methods.mca import MCA
    from factoscope.methods.mfa import MFA
    from factoscope.methods.pca import PCA
    from factoscope.methods.pcoa import PCoA
    from factoscope.methods.robust_pca import RobustPCA
    from factoscope.model import Analysis, Finding
    from factoscope.narrative import findings
    from factoscope.registry import register
    from factoscope.report.reporting import show_report, write_report
    from factoscope.storage import load, save
    from factoscope.study import Study, analyze
    from factoscope.tables.files import read_table, scan_table
else:
    __all__ = [*_METHODS, *_HOME, *_SUBPACKAGES]

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]

    def __getattr__(name: str) -> Any:
        if name in _SUBPACKAGES:
            return import_module(f"{__name__}.{name}")
        if name in _METHODS:
            value = _METHODS[name].load()
        elif name in _HOME:
            value = getattr(import_module(f"{__name__}.{_HOME[name]}"), name)
        else:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        if name in _METHODS or name == "Analysis":
            value = import_module(f"{__name__}.scikit_learn").estimator(value)
        globals()[name] = value
        return value

"""The list of methods. An entry gives a method its name in `factoscope` and in model files, and its command.

Entries are text, so that listing the methods loads none of them.
"""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

from factoscope.errors import DataError

if TYPE_CHECKING:
    from factoscope.model.estimator import Estimator

E = TypeVar("E", bound="type[Estimator]")


@dataclass(frozen=True)
class Method:
    """`home` is the module of the class `name`. `procedure` is its own in `workflow.procedures`."""

    name: str
    home: "str | type[Estimator]"
    command: str = ""
    procedure: str = ""

    def load(self) -> "type[Estimator]":
        if not isinstance(self.home, str):
            return self.home
        return getattr(import_module(f"factoscope.{self.home}"), self.name)


BUILT_IN = (
    Method("PCA", "methods.pca", "pca", "pca_procedure.PCAProcedure"),
    Method("CA", "methods.ca", "ca", "ca_procedure.CAProcedure"),
    Method("MCA", "methods.mca", "mca", "mca_procedure.MCAProcedure"),
    Method("FAMD", "methods.famd", "famd", "famd_procedure.FAMDProcedure"),
    Method("MFA", "methods.mfa", "mfa", "mfa_procedure.MFAProcedure"),
    Method("RobustPCA", "methods.robust_pca", "robust_pca", "pca_procedure.RobustProcedure"),
    Method("DiscriminantAnalysis", "methods.discriminant", "lda", "term_procedures.LDAProcedure"),
    Method("BetweenPCA", "methods.class_analyses", "between", "term_procedures.BetweenPCAProcedure"),
    Method("BetweenCA", "methods.class_analyses", "between_ca", "term_procedures.BetweenCAProcedure"),
    Method("BetweenMCA", "methods.class_analyses", "between_mca", "term_procedures.BetweenMCAProcedure"),
    Method("WithinPCA", "methods.class_analyses", "within", "term_procedures.WithinPCAProcedure"),
    Method("WithinCA", "methods.class_analyses", "within_ca", "term_procedures.WithinCAProcedure"),
    Method("WithinMCA", "methods.class_analyses", "within_mca", "term_procedures.WithinMCAProcedure"),
    Method("RDA", "methods.canonical", "rda", "term_procedures.RDAProcedure"),
    Method("CanonicalCA", "methods.canonical", "cca", "term_procedures.CCAProcedure"),
    Method("CoInertia", "methods.coinertia", "coinertia", "mfa_procedure.CoInertiaProcedure"),
    Method("PCoA", "methods.pcoa", "pcoa", "pcoa_procedure.PCoAProcedure"),
    Method("Imputer", "methods.imputer"),
    Method("FactorAnalysis", "factors.factor_analysis", "fa", "fa_procedure.FAProcedure"),
    Method("CFA", "factors.confirmatory.cfa", "cfa", "cfa_procedure.CFAProcedure"),
    Method("HCPC", "clusters.hcpc"),
)
METHODS = {method.name: method for method in BUILT_IN}


def register(kind: E) -> E:
    """Let `save`, `load` and `analyze` know a method of your own, under the name of its class.

    `analyze(data, method=...)` takes that name in lower case. Register the class again in any program that
    loads its files, since a file never holds code.

    >>> import factoscope as fs
    >>> @fs.register
    ... class MyPCA(fs.PCA):
    ...     pass
    >>> fs.analyze(fs.read_table("examples/maternal.csv"), method="mypca").model
    MyPCA()
    """
    name = kind.__name__
    if any(name.lower() in (method.name.lower(), method.command) for method in BUILT_IN):
        raise DataError(f"{name} is the name of one of factoscope's own methods. Give your class another.")
    METHODS[name] = Method(name, kind, name.lower())
    return kind


def by_command(command: str) -> Method:
    commands = {method.command: method for method in METHODS.values() if method.command}
    if command not in commands:
        raise DataError(f"method must be one of {', '.join(map(repr, commands))}, not {command!r}.")
    return commands[command]

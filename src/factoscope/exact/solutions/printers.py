"""SymPy's values, events and sums, as a course writes them: in plain text and in LaTeX."""

import re

import sympy as sp
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from factoscope.exact.syntax.vocabulary import Level, Operator, Variable
from factoscope.markup import LATEX_SYMBOLS, latex_words
from factoscope.messages import printable, say, translate

_SPELLING = str.maketrans(LATEX_SYMBOLS)


def sympy_text(value: sp.Basic, language: str) -> str:
    return _TextPrinter(language).doprint(value).replace("**", "^").replace("*", "·").replace("\0", "*")


def sympy_latex(value: sp.Basic, language: str) -> str:
    return _LatexPrinter(language).doprint(value).translate(_SPELLING)


class _Events(sp.printing.printer.Printer):
    """What both notations write alike."""

    bar = " | "

    def __init__(self, language: str) -> None:
        super().__init__()
        self.if_, self.otherwise = translate(say("if"), language), translate(say("otherwise"), language)

    def _print_And(self, event: sp.And) -> str:
        parts = sorted(event.args, key=lambda part: sp.default_sort_key(part.args[0]))
        return ", ".join(
            f"({self._print(part)})" if isinstance(part, sp.Or) else self._print(part) for part in parts
        )

    def _print_Or(self, event: sp.Or) -> str:
        return " ∪ ".join(f"({self._print(part)})" for part in event.args)

    def _print_Not(self, event: sp.Not) -> str:
        return f"¬({self._print(event.args[0])})"

    def _print_BooleanTrue(self, _: sp.Basic) -> str:
        return "Ω"

    def _print_BooleanFalse(self, _: sp.Basic) -> str:
        return "∅"

    def _print_Relational(self, relation: sp.Basic) -> str:
        sign = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥"}.get(relation.rel_op, relation.rel_op)
        return f"{self._print(relation.lhs)} {sign} {self._print(relation.rhs)}"

    def _inside(self, operator: Operator) -> str:
        inside = ", ".join(map(self._print, operator.operands))
        given = operator.given if isinstance(operator.given, sp.Tuple) else [operator.given]
        return inside if operator.given == sp.true else inside + self.bar + ", ".join(map(self._print, given))


class _TextPrinter(_Events, StrPrinter):
    printmethod = None  # Or else X_n would spell itself, as X[n].

    def _print_Symbol(self, symbol: sp.Symbol) -> str:
        # A star in a category's name is no product.
        return "λ" if symbol.name == "lambda" else printable(symbol.name).replace("*", "\0")

    _print_Dummy = _print_Symbol

    def _print_Operator(self, operator: Operator) -> str:
        return f"{operator.kind}({self._inside(operator)})"

    def _print_Indexed(self, variable: sp.Indexed) -> str:
        index = self._print(variable.indices[0]).replace(" ", "")
        if variable.indices[0].is_Integer:
            return f"{variable.base}{index}"
        return f"{variable.base}_{index}" if variable.indices[0].is_Atom else f"{variable.base}_({index})"

    def _print_Pow(self, power: sp.Pow, rational: bool = False) -> str:
        if power.exp == 2 and isinstance(power.base, Variable | sp.Indexed):
            return f"{self._print(power.base)}²"
        if power.exp == sp.S.Half:
            return f"√{power.base}" if power.base.is_Integer else f"√({self._print(power.base)})"
        if power.exp == -sp.S.Half:
            return f"1/√({self._print(power.base)})"
        return super()._print_Pow(power, rational)

    def _print_factorial(self, factorial: sp.factorial) -> str:
        (value,) = factorial.args
        return f"{self._print(value)}!" if value.is_Atom else f"({self._print(value)})!"

    def _print_Abs(self, value: sp.Abs) -> str:
        return f"|{self._print(value.args[0])}|"

    def _print_Function(self, call: sp.Function) -> str:
        name = "rising" if call.func == sp.rf else call.func.__name__.lower()
        arguments = sp.ordered(call.args) if call.func in (sp.Max, sp.Min) else call.args
        return f"{name}({self.stringify(arguments, ', ')})"

    _print_Max = _print_Min = _print_Function

    def _print_Sum(self, total: sp.Sum) -> str:
        signs = ("∑[{} = {}..{}]".format(*map(self._print, limits)) for limits in reversed(total.limits))
        return f"{' '.join(signs)} {self.parenthesize(total.function, 45)}"

    def _print_Piecewise(self, cases: sp.Piecewise) -> str:
        ends = (
            self.otherwise if test == sp.true else f"{self.if_} {self._print(test)}" for _, test in cases.args
        )
        lines = (f"{self._print(value)} {end}" for (value, _), end in zip(cases.args, ends, strict=True))
        return f"{{{'; '.join(lines)}}}"

    def _print_Exp1(self, _: sp.Expr) -> str:
        return "e"

    def _print_Infinity(self, _: sp.Expr) -> str:
        return "∞"


class _LatexPrinter(_Events, LatexPrinter):
    bar = r" \mid "

    def _print_Symbol(self, symbol: sp.Symbol, style: str = "plain") -> str:
        if isinstance(symbol, Level) or not re.fullmatch(r"[a-zA-Zα-ωΓ-Ω][a-zA-Z0-9_]*", symbol.name):
            return rf"\text{{{latex_words(printable(symbol.name))}}}"
        return super()._print_Symbol(symbol, style)

    def _print_Operator(self, operator: Operator) -> str:
        name = rf"\operatorname{{{operator.kind}}}" if len(operator.kind) > 1 else operator.kind
        return f"{name}({self._inside(operator)})"

    def _print_Sum(self, total: sp.Sum) -> str:
        signs = (r"\sum_{{{}={}}}^{{{}}}".format(*map(self._print, each)) for each in reversed(total.limits))
        return f"{' '.join(signs)} {self.parenthesize(total.function, 45)}"

    def _print_Piecewise(self, cases: sp.Piecewise) -> str:
        lines = (
            rf"{self._print(value)} & \text{{{self.otherwise}}}"
            if test == sp.true
            else rf"{self._print(value)} & \text{{{self.if_} }} {self._print(test)}"
            for value, test in cases.args
        )
        return r"\begin{cases} " + r" \\ ".join(lines) + r" \end{cases}"

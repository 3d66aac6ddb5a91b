"""Text that stays text in LaTeX and in Markdown."""

import re
import unicodedata

_COMMANDS = {"·": "cdot", "≠": "neq", "≤": "leq", "≥": "geq", "√": "surd", "∞": "infty", "≈": "approx"}
_COMMANDS |= {"∪": "cup", "∩": "cap", "∈": "in", "×": "times", "⇒": "Rightarrow", "∼": "sim", "¬": "neg"}
_COMMANDS |= {"∅": "emptyset", "∑": "sum", "‖": "Vert", "…": "ldots", "⇔": "Leftrightarrow", "±": "pm"}
# Unicode spells λ without its b.
LATEX_SYMBOLS = {
    letter: rf"\{case(unicodedata.name(letter).split()[-1].replace('AMDA', 'AMBDA'))} "
    for letters, case in (("αβγδεζηθικλμνξπρστυφχψω", str.lower), ("ΓΔΘΛΞΠΣΦΨΩ", str.title))
    for letter in letters
} | {sign: rf"\{command} " for sign, command in _COMMANDS.items()}
LATEX_ESCAPES = (
    {character: "\\" + character for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "\u202f": r"\,", "\xa0": "~"}
    | {"²": "$^{2}$", "−": "$-$"}
    | {chr(ord("₀") + digit): f"$_{digit}$" for digit in range(10)}
    | {character: f"${command.strip()}$" for character, command in LATEX_SYMBOLS.items()}
)
_ESCAPING = str.maketrans(LATEX_ESCAPES)


def latex_words(text: str) -> str:
    return text.translate(_ESCAPING)


def markdown_words(text: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]<>|&~#$]", lambda found: f"&#{ord(found[0])};", text)
    return escaped.replace("&#36;", "<span>&#36;</span>")  # or else two of them would enclose a formula

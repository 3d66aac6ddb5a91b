"""Commands printed as advice, quoted so that they can be pasted into a POSIX shell or on Windows."""

import os
import re
import shlex
import subprocess
from collections.abc import Mapping

_BARE = re.compile(r"[\w./:=+-]+")
# Some shell still reads these between double quotes.
_READ_IN_QUOTES = re.compile(r'["$`!]|%.*%|\\\\|\\$')


def quote(word: str, windows: bool = os.name == "nt") -> str:
    """Double quotes, which every shell understands; where they cannot do, this system's own quoting.

    >>> print(quote("survey.csv"), quote("l'enquête (2).csv"), quote("US$", windows=False))
    survey.csv "l'enquête (2).csv" 'US$'
    """
    if _BARE.fullmatch(word):
        return word
    if not _READ_IN_QUOTES.search(word):
        return f'"{word}"'
    # The leading space makes list2cmdline quote the word, and is then taken out.
    return '"' + subprocess.list2cmdline([f" {word}"])[2:] if windows else shlex.quote(word)


def command_line(command: str, file: str, options: Mapping[str, object]) -> str:
    """A factoscope command, with each keyword option as its flag.

    >>> print(command_line("fa", "my survey.csv", {"exclude": ["age", "sex"], "header": False}))
    factoscope fa "my survey.csv" --exclude age --exclude sex --no-header
    """
    words = ["factoscope", command, file]
    for name, value in options.items():
        flag = f"--{'no-' * (value is False)}{name.replace('_', '-')}"
        for each in value if isinstance(value, list) else [value]:
            words += [flag] if isinstance(each, bool) else [flag, str(each)]
    return " ".join(map(quote, words))

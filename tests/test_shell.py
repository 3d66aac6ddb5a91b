import shutil
import subprocess

import pytest

from factoscope.shell import quote

SHARED = ["a b.csv", "l'été", "a,b", ";", "R&D (1)", "q*", "", r"C:\My data\x.csv", "50% <x>", "~", "#1"]
AWKWARD = ["US$", "`x`", 'say "no"', "wow!", "ends\\", r"\\server\share", "%a%"]


@pytest.mark.skipif(not shutil.which("sh"), reason="needs a POSIX shell")
def test_a_posix_shell_reads_back_every_word():
    words = " ".join(quote(word, windows=False) for word in SHARED + AWKWARD)
    echoed = subprocess.run(["sh", "-c", f"printf '%s\\n' {words}"], capture_output=True, encoding="utf-8")
    assert echoed.stdout.splitlines() == SHARED + AWKWARD


def test_windows_gets_double_quotes_and_mostly_the_same_text():
    assert all(quote(word, True) == quote(word, False) == f'"{word}"' for word in SHARED)
    assert [quote(word, True) for word in ("US$&", 'a"b', "ends\\")] == ['"US$&"', r'"a\"b"', r'"ends\\"']

"""The command line. Its modules import the library inside their commands, to keep `--help` quick."""

from factoscope.cli import commands, constrained_commands, exact, questionnaire_commands  # noqa: F401  (they register their commands)
from factoscope.cli.app import main

__all__ = ["main"]

"""The command tree, and what every command does on a refusal or an interruption."""

import atexit
import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Iterable, Sequence
from itertools import pairwise
from types import FrameType

from cyclopts import App, CycloptsError, Parameter

from factoscope import __version__
from factoscope.errors import DataError, DataWarning
from factoscope.messages import printable, say, translate

REFUSED = 2
INTERRUPTED = 130

app = App(
    name="factoscope",
    help="Exploratory multivariate analysis of a table.",
    help_epilogue="Example: factoscope analyze survey.xlsx --report survey.html",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)


def tell(text: object) -> None:
    """Print a note or a refusal on standard error."""
    print(printable(text), file=sys.stderr)


def tell_notes(notes: Iterable[str], language: str) -> None:
    for note in notes:
        tell(translate(say("Note: {note}", note=note), language))


def _terminate(number: int, frame: FrameType | None) -> None:
    """Leave by an exception, so that scratch files are removed on the way out."""
    sys.exit(128 + number)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    if arguments is None:
        # Collections over the libraries' objects, as they load and at exit, would take 0.15 s.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        signal.signal(signal.SIGTERM, _terminate)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A Windows pipe, or the C locale, would otherwise fail on χ² and on users' labels.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    words = sys.argv[1:] if arguments is None else list(arguments)
    # A refusal can come before the flags are all read.
    language = "fr" if "--language=fr" in words or ("--language", "fr") in pairwise(words) else "en"
    try:
        with warnings.catch_warnings():
            # Commands print their notes themselves, in the language asked for.
            warnings.simplefilter("ignore", DataWarning)
            app(arguments, exit_on_error=False, print_error=False)
    except (DataError, CycloptsError) as refusal:
        tell(translate(say("factoscope: {refusal}", refusal=refusal), language))
        return REFUSED
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except MemoryError:
        tell(
            translate(
                say("factoscope: there is not enough memory for this table. Try --stream, or fewer columns."),
                language,
            )
        )
        return REFUSED
    except KeyboardInterrupt:
        tell("factoscope: interrupted.")
        return INTERRUPTED
    return 0

"""Time a job beside its peers, check that they agree, and measure the memory that each one adds.

A module in `jobs/` lists its `Job`s in `JOBS`. Each side is a function of the job's data that returns
the numbers to compare, such as eigenvalues; or `R` code that does so.
"""

import ctypes
import gc
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

RSCRIPT = os.environ.get("RSCRIPT", "Rscript")
_SECONDS_PER_SIDE = 2.0
_NOT_INSTALLED = 3


@dataclass(frozen=True)
class R:
    """An R expression of the data frame `df` that gives numbers. Loading is not timed."""

    packages: str
    expression: str


@dataclass(frozen=True)
class Command:
    """A whole process, from the arguments that `arguments(data)` gives. `answer` reads its output."""

    arguments: Callable[[Any], list[Any]]
    answer: Callable[[str], Any] = lambda output: None


Side = Callable[[Any], Any] | R | Command


@dataclass(frozen=True)
class Job:
    """`tolerance` is relative to the largest number compared; `target` is the mark to reach, in words."""

    name: str
    data: Callable[[], Any]
    ours: Side
    peers: Mapping[str, Side] = field(default_factory=dict)
    target: str = ""
    tolerance: float = 1e-7


@dataclass(frozen=True)
class Measure:
    seconds: float
    megabytes: float | None
    answer: Any


def measure(side: Side, data: Any) -> Measure | None:
    """The best time of several runs, or None for an R peer that is not installed."""
    if isinstance(side, R):
        return _run_r(side, data) if shutil.which(RSCRIPT) else None
    run = _run_command if isinstance(side, Command) else _run_function
    # BLAS threads spin for a moment after their last call, at the expense of whatever runs next.
    time.sleep(0.3)
    first = run(side, data)
    best, spent, runs = first.seconds, first.seconds, 1
    while (spent < _SECONDS_PER_SIDE and runs < 300) or (runs < 7 and spent < 4 * _SECONDS_PER_SIDE):
        seconds = run(side, data).seconds if isinstance(side, Command) else _seconds(side, data)
        best, spent, runs = min(best, seconds), spent + seconds, runs + 1
    return Measure(best, first.megabytes, first.answer)


def disagreement(ours: Any, theirs: Any) -> float:
    """The largest gap between two answers, relative to the largest number in them."""
    ours, theirs = np.ravel(np.asarray(ours, float)), np.ravel(np.asarray(theirs, float))
    return float(np.abs(ours - theirs).max() / np.abs(theirs).max())


def _seconds(function: Callable[[Any], Any], data: Any) -> float:
    started = time.perf_counter()
    function(data)
    return time.perf_counter() - started


def _resident_megabytes(key: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(key)) / 1e3


def _run_function(function: Callable[[Any], Any], data: Any) -> Measure:
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    before, started = _resident_megabytes("VmRSS"), time.perf_counter()
    answer = function(data)
    return Measure(time.perf_counter() - started, _resident_megabytes("VmHWM") - before, answer)


def _run_command(command: Command, data: Any) -> Measure:
    # A child's peak starts from its parent's size, so a bare Python launches it.
    launcher = (
        "import resource, subprocess, sys, time; started = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True);"
        "print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    arguments = [sys.executable, "-S", "-c", launcher, *map(str, command.arguments(data))]
    output = subprocess.run(arguments, check=True, capture_output=True, text=True).stdout
    printed, _, figures = output.rstrip().rpartition("\n")
    seconds, kilobytes = map(float, figures.split())
    return Measure(seconds, kilobytes / 1e3, command.answer(printed))


def _run_r(peer: R, data: Any) -> Measure | None:
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(data).to_csv(Path(folder) / "data.csv", index=False)
        script = f"""
            for (name in strsplit("{peer.packages}", "[ ,]+")[[1]])
                if (!require(name, character.only = TRUE)) quit(status = {_NOT_INSTALLED})
            df <- read.csv("data.csv", stringsAsFactors = TRUE, na.strings = "")
            times <- c()
            while (length(times) < 1 || (sum(times) < 10 && length(times) < 5)) {{
                started <- Sys.time()
                answer <- {{ {peer.expression} }}
                times <- c(times, as.numeric(Sys.time() - started, units = "secs"))
            }}
            result <- list(seconds = min(times), answer = as.numeric(t(as.matrix(answer))))
            jsonlite::write_json(result, "result.json", digits = NA, auto_unbox = TRUE)
        """
        (Path(folder) / "peer.R").write_text(script)
        finished = subprocess.run([RSCRIPT, "peer.R"], cwd=folder, check=False, capture_output=True)
        if finished.returncode == _NOT_INSTALLED:
            print(f"Skipped, since R lacks one of: {peer.packages}", file=sys.stderr)
            return None
        finished.check_returncode()
        result = json.loads((Path(folder) / "result.json").read_text())
    return Measure(result["seconds"], None, result["answer"])

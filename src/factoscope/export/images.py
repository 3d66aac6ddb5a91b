"""Figures as a folder of image files."""

import io
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from factoscope.output import OutputFolder

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def write_figures(
    figures: Mapping[str, "Figure"], path: Path, suffix: str, inputs: Iterable[Path] = ()
) -> None:
    """Write each figure as NAME.SUFFIX, in place of those of an earlier run."""
    files = {f"{name}.{suffix}": figure for name, figure in figures.items()}
    with OutputFolder(path, "figures").replacing(files, inputs) as scratch:
        for name, figure in files.items():
            # matplotlib's PDF writer hides a failed write behind errors of its own.
            figure.savefig(image := io.BytesIO(), format=suffix)
            (scratch / name).write_bytes(image.getbuffer())

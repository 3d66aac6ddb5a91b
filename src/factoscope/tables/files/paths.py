"""From a path, a folder or a pattern to its files, and the format of each."""

import glob
import os
import re
from difflib import get_close_matches
from pathlib import Path
from typing import Literal

from factoscope.errors import DataError
from factoscope.tables.files.byte_streams import Origin

PathLike = str | os.PathLike[str]
Format = Literal["text", "workbook", "parquet", "labelled"]

_SIGNATURES: dict[Format, bytes] = {
    "parquet": rb"PAR1[\x00-\x1f]",
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "labelled": rb"\$FL[23]|<stata_dta>|[\x68-\x73][\x01\x02]\x01",
}
_PARQUET = (".parquet", ".pq", ".parq")
_TEXT = (".csv", ".tsv", ".gz")


def find_origins(path: PathLike) -> list[Origin]:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"Expected the path of a file, not {type(path).__name__}.")
    if path == "-":
        return [Origin.standard_input()]
    place = Path(path).expanduser()
    try:
        if place.is_dir():
            files = _tables_in(place)
        elif place.exists():
            # A pipe can be read only once.
            return [Origin(str(path), place.absolute() if place.is_file() else place.read_bytes())]
        else:
            matches = map(Path, glob.glob(str(place), recursive=True))  # noqa: PTH207 (the pattern may be absolute)
            files = list(
                {file for match in matches for file in (_tables_in(match) if match.is_dir() else [match])}
            )
    except OSError as error:
        raise Origin(str(path), place).unreadable(error) from error
    if not files:
        raise DataError(_nothing_at(place))
    return [
        Origin(str(file), file.absolute())
        for file in sorted(files, key=lambda file: natural_order(str(file)))
    ]


def natural_order(text: str) -> list[str | float]:
    """A sort key that puts part-2 before part-10."""
    return [
        float(piece) if position % 2 else piece for position, piece in enumerate(re.split(r"([0-9]+)", text))
    ]


def _tables_in(folder: Path) -> list[Path]:
    """The Parquet files of a folder, or else its delimited ones, without writers' hidden and marker files."""
    files = [
        file
        for file in folder.rglob("*")
        if file.is_file() and not any(piece[0] in "._" for piece in file.relative_to(folder).parts)
    ]
    groups = (
        [file for file in files if file.suffix.lower() in suffixes]
        for suffixes in (_PARQUET, _TEXT, (".txt",))
    )
    return next(filter(None, groups), [])


def _nothing_at(place: Path) -> str:
    if place.is_dir():
        return f"The folder {place} holds no CSV or Parquet file."
    nearest = get_close_matches(place.name, [file.name for file in place.parent.glob("*")], n=1, cutoff=0.8)
    return f"There is no file {place}. " + (f"Did you mean {nearest[0]}?" if nearest else "Check the path.")


def format_of(origin: Origin) -> Format:
    """The format, by the first bytes: exports often carry a wrong extension."""
    start = origin.start(16)
    default: Format = "parquet" if origin.name.lower().endswith(_PARQUET) else "text"
    return next((name for name, signature in _SIGNATURES.items() if re.match(signature, start)), default)

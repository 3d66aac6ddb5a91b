"""From a path, a folder or a pattern to its files, and the format of each."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Literal

from factoscope.errors import DataError
from factoscope.messages import listed, say
from factoscope.tables.files.byte_streams import Origin
from factoscope.tables.files.names import match_columns
from factoscope.tables.files.read_options import option

PathLike = str | os.PathLike[str]
Format = Literal["text", "workbook", "parquet", "labelled"]

_SIGNATURES: dict[Format, bytes] = {
    "parquet": rb"PAR1[\x00-\x1f]",
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "labelled": rb"\$FL[23]|<stata_dta>|[\x68-\x73][\x01\x02]\x01",
}
_PARQUET = (".parquet", ".pq", ".parq")
_TEXT = (".csv", ".tsv", ".gz")
_OTHERS = (".xlsx", ".xls", ".ods", ".sav", ".dta")
# These keep the files of earlier versions beside the current ones.
_VERSIONED = {"_delta_log": "Delta", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}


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
            root = existing_start(place)
            matches = root.glob(str(place.relative_to(root)))
            matches = (match for match in matches if not _is_hidden(match.relative_to(root), "."))
            files = list(
                {file for match in matches for file in (_tables_in(match) if match.is_dir() else [match])}
            )
    except (OSError, ValueError) as error:
        raise Origin(str(path), place).unreadable(error) from error
    if not files:
        raise DataError(_nothing_at(place))
    _refuse_versioned({folder for file in files for folder in file.absolute().parents})
    return [
        Origin(str(file), file.absolute())
        for file in sorted(files, key=lambda file: natural_order(str(file)))
    ]


def existing_start(place: Path) -> Path:
    """The folder that a pattern starts from. Its name may hold brackets, which are then no pattern."""
    return next(folder for folder in (place, *place.parents) if folder.is_dir())


def _refuse_versioned(folders: Iterable[Path]) -> None:
    for folder in folders:
        for marker, name in _VERSIONED.items():
            if any(folder.glob(marker)):
                raise DataError(
                    say(
                        "{folder} is a table in the {name} format, whose files also hold rows that were "
                        "since replaced or deleted. Export its current version to plain Parquet, and give "
                        "that.",
                        folder=folder,
                        name=name,
                    )
                )


def unzipped(origin: Origin, wanted: str | int | None) -> Origin:
    """The table in a zip archive, which `wanted` chooses among several. Any other file stays as it is."""
    if not origin.start(4).startswith(b"PK\x03\x04"):
        return origin
    members = origin.members()
    if {"[Content_Types].xml", "mimetype"}.intersection(members):
        return origin
    files = [Path(name) for name in members if not name.endswith("/") and not _is_hidden(Path(name))]
    tables = _first_group(files, (*_PARQUET, ".csv", ".tsv", *_OTHERS), (".txt", ".dat", ".data"))
    names = [file.as_posix() for file in tables]
    if not names:
        raise DataError(
            say(
                "The archive {name} holds no table, only {value}.",
                name=origin.name,
                value=listed(members) or "nothing",
            )
        )
    if len(names) > 1 and wanted is None:
        raise DataError(
            say(
                "The archive {name} holds several tables: {names}. Choose one, as in {option}.",
                name=origin.name,
                names=listed(names),
                option=option("sheet", names[0]),
            )
        )
    member = names[0] if len(names) == 1 else match_columns([wanted], names, "file")[0]
    return replace(origin, member=member)


def natural_order(text: str) -> list[str | float]:
    """A sort key that puts part-2 before part-10."""
    return [
        float(piece) if position % 2 else piece for position, piece in enumerate(re.split(r"([0-9]+)", text))
    ]


def _tables_in(folder: Path) -> list[Path]:
    """The Parquet files of a folder, or else its delimited ones, without writers' hidden and marker files."""
    files = [
        file for file in folder.rglob("*") if file.is_file() and not _is_hidden(file.relative_to(folder))
    ]
    return _first_group(files, _PARQUET, _TEXT, (".txt",))


def _is_hidden(path: Path, signs: str = "._") -> bool:
    return any(piece[0] in signs for piece in path.parts)


def _first_group(files: list[Path], *suffixes: tuple[str, ...]) -> list[Path]:
    groups = ([file for file in files if file.suffix.lower() in group] for group in suffixes)
    return next(filter(None, groups), [])


def _nothing_at(place: Path) -> str:
    if place.is_dir():
        return say("The folder {place} holds no CSV or Parquet file.", place=place)
    nearest = get_close_matches(place.name, [file.name for file in place.parent.glob("*")], n=1, cutoff=0.8)
    return say(
        "There is no file {place}. {advice}",
        place=place,
        advice=say("Did you mean {name}?", name=nearest[0]) if nearest else say("Check the path."),
    )


def format_of(origin: Origin) -> Format:
    """The format, by the first bytes: exports often carry a wrong extension."""
    start = origin.start(16)
    default: Format = "parquet" if origin.name.lower().endswith(_PARQUET) else "text"
    return next((name for name, signature in _SIGNATURES.items() if re.match(signature, start)), default)

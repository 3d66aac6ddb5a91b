"""Writing files so that a failure never harms what was there."""

import hashlib
import json
import os
import secrets
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Literal, get_args

from factoscope.errors import DataError
from factoscope.messages import listed, say

PathLike = str | os.PathLike[str]
TableFile = Literal[".xlsx", ".tex", ".md"]

_CONTENTS = {"tables": say("tables"), "figures": say("figures")}


@contextmanager
def _refusing(path: PathLike) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as problem:
        raise DataError(
            say("Cannot write {path!r}: {value}.", path=str(path), value=problem.strerror or problem)
        ) from problem


def real_path(path: PathLike) -> Path:
    """Unlike `Path.resolve`, it leaves a loop of links to be reported by whatever then opens the path."""
    return Path(os.path.realpath(Path(path).expanduser()))


def _mode(path: PathLike) -> int | None:
    """None if nothing is there. A name that is too long, or a loop of links, is refused."""
    with _refusing(path), suppress(FileNotFoundError):
        return Path(path).expanduser().stat().st_mode
    return None


def refuse_overwriting(path: PathLike, inputs: Iterable[Path]) -> None:
    if _mode(path) is not None and any(Path(path).expanduser().samefile(source) for source in inputs):
        raise DataError(
            say("{path!r} is an input, and would be overwritten. Write to another path.", path=str(path))
        )


def check_file(path: PathLike) -> None:
    """Refuse a path that can be no file."""
    if stat.S_ISDIR(_mode(path) or 0):
        raise DataError(say("Cannot write {path!r}: it is a folder. Give a file name.", path=str(path)))


def tables_format(path: PathLike) -> TableFile | None:
    """None for a folder."""
    suffix = Path(path).suffix.lower()
    if suffix in (".xls", ".ods", ".csv", ".docx"):
        raise DataError(
            say(
                "Tables go to a folder or to a workbook ending in .xlsx, or else to a .tex or a .md file; "
                "not to {path!r}.",
                path=str(path),
            )
        )
    return next((known for known in get_args(TableFile) if known == suffix), None)


def is_word_file(path: PathLike) -> bool:
    suffix = Path(path).suffix.lower()
    if suffix in (".doc", ".odt", ".pdf", ".rtf"):
        raise DataError(
            say(
                "A report is an .html or a .docx file, not {path!r}. Word converts the latter.",
                path=str(path),
            )
        )
    return suffix == ".docx"


@contextmanager
def _making(folder: Path) -> Iterator[None]:
    """Create a folder and its parents, and remove them again if nothing comes to be in them."""
    missing = list(takewhile(lambda place: not place.exists(), [folder, *folder.parents]))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    finally:
        for place in missing:
            with suppress(OSError):
                place.rmdir()


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which takes the place of `path` once written whole."""
    check_file(path)
    mode, target = _mode(path), real_path(path)
    if mode is not None and not stat.S_ISREG(mode):
        # A pipe or a device holds nothing to keep, and must not be replaced by a file.
        with _refusing(path):
            yield Path(path).expanduser()
        return
    scratch = target.with_name(f".{secrets.token_hex(6)}{Path(path).suffix[:16]}")
    with _refusing(path), _making(target.parent):
        try:
            yield scratch
            if mode is not None:
                shutil.copymode(target, scratch)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)


@dataclass(frozen=True)
class OutputFolder:
    """A folder of tables or of figures, which the user's own files may share.

    A hidden manifest lists the files that factoscope wrote, each with a digest. No other file is touched.
    """

    path: Path
    content: Literal["tables", "figures"]

    def check(self, names: Iterable[str] = (), inputs: Iterable[Path] = ()) -> list[str]:
        """Refuse unless these files can be written and the last run's removed. Return the last run's."""
        if not stat.S_ISDIR(_mode(self.path) or stat.S_IFDIR):
            raise DataError(
                say(
                    "Cannot write {content} in {path!r}: it is a file, not a folder.",
                    content=_CONTENTS[self.content],
                    path=str(self.path),
                )
            )
        folder, inputs = real_path(self.path), list(inputs)
        with _refusing(self.path):
            digests = self._digests()
            # Names are taken from the folder, so that a manifest cannot point outside it.
            earlier = sorted(file.name for file in folder.glob("*") if file.name in digests)
            taken = [name for name in names if os.path.lexists(folder / name) and name not in earlier]
            for name in (*earlier, *taken):
                refuse_overwriting(self.path / name, inputs)
            edited = [name for name in earlier if _digest(folder / name) != digests[name]]
        for files, fault in ((taken, say("did not write")), (edited, say("wrote, but that changed since"))):
            if files:
                raise DataError(
                    say(
                        "The folder {path!r} holds {names}, which factoscope {fault}. Move or delete "
                        "{them}, or write the {content} to another folder.",
                        path=str(self.path),
                        names=listed(files),
                        fault=fault,
                        them=say("them") if files[1:] else say("it"),
                        content=_CONTENTS[self.content],
                    )
                )
        return earlier

    @contextmanager
    def replacing(self, names: Iterable[str], inputs: Iterable[Path] = ()) -> Iterator[Path]:
        """Yield a scratch folder for these files. They then replace the last run's, all or none."""
        names, folder = list(names), real_path(self.path)
        self.check(names, inputs)
        with (
            _refusing(self.path),
            _making(folder),
            tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch,
        ):
            new, old = Path(scratch, "new"), Path(scratch, "old")
            new.mkdir()
            old.mkdir()
            yield new
            digests = {name: _digest(new / name) for name in names}
            (new / self._manifest).write_text(json.dumps(digests, indent=0), encoding="utf-8")
            # Writing may have taken long enough for someone to edit a file.
            earlier = self.check(names)
            for name in set(earlier) & set(names):
                shutil.copymode(folder / name, new / name)
            earlier += [self._manifest] * (folder / self._manifest).exists()
            moves = [(folder / name, old / name) for name in earlier]
            _move_all([*moves, *((new / name, folder / name) for name in (self._manifest, *names))])

    @property
    def _manifest(self) -> str:
        return f".factoscope-{self.content}.json"

    def _digests(self) -> dict[str, str]:
        try:
            return dict(json.loads((real_path(self.path) / self._manifest).read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return {}


def _digest(file: Path) -> str | None:
    if file.is_symlink() or not file.is_file():
        return None
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make every move, or else undo those that were made."""

    def move_back(source: Path, target: Path) -> None:
        if not source.exists():
            target.replace(source)

    with ExitStack() as undo:
        for source, target in moves:
            undo.callback(move_back, source, target)
            source.replace(target)
        undo.pop_all()

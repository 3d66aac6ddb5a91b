"""A file, packed or not, or standard input, as bytes and as whole lines of UTF-8."""

import codecs
import gzip
import io
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import filterfalse, islice
from pathlib import Path
from typing import IO, Self, cast

from factoscope.errors import DataError
from factoscope.messages import Message, say
from factoscope.tables.files.parts import add_note, quoted
from factoscope.tables.files.read_options import option

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
MOST_UNPACKED_BYTES = 2 << 30
MOST_LINE_BYTES = 256 << 20
_DETECTION_BYTES = 20_000


@dataclass(frozen=True)
class Origin:
    """Bytes that can be read more than once."""

    name: str
    content: Path | bytes
    member: str | None = None  # of a zip archive
    notes: list[Message] = field(default_factory=list, compare=False)

    @classmethod
    def standard_input(cls) -> Self:
        stream = getattr(sys.stdin, "buffer", None)
        return cls("standard input", stream.read() if stream else sys.stdin.read().encode())

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        content = self.content
        try:
            with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as file:
                packed = file.read(2) == b"\x1f\x8b"
                file.seek(0)
                if self.member is None:
                    yield cast(IO[bytes], gzip.GzipFile(fileobj=file) if packed else file)
                else:
                    with zipfile.ZipFile(file) as archive, archive.open(self.member) as member:
                        yield member
        # zipfile raises RuntimeError for a password, or for a compression that it lacks.
        except (OSError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile) as error:
            raise self.unreadable(error) from error

    def start(self, size: int) -> bytes:
        with self.open() as file:
            return file.read(size)

    def members(self) -> list[str]:
        """What a zip archive holds, which a workbook is too."""
        with self.open() as file, zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise DataError(
                    say(
                        "{name} unpacks to more than {value:g} GB. Unpack it first, or save the table as "
                        "CSV or Parquet.",
                        name=self.name,
                        value=MOST_UNPACKED_BYTES / 2**30,
                    )
                )
            return archive.namelist()

    def unreadable(self, error: BaseException) -> DataError:
        reason = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0].rstrip(".")
        return DataError(
            say(
                "{name} cannot be read: {reason}. If it is cut short or damaged, save it again.",
                name=self.name,
                reason=reason,
            )
        )


def whole_lines(origin: Origin, encoding: str | None, size: int) -> Iterator[bytes]:
    """Yield about `size` bytes of UTF-8 at a time, cut between rows, with no line ended by a lone return."""
    rest = b""
    for piece in _utf8(origin, encoding, size):
        rest += piece
        if b"\r" in rest:
            # A final return waits for the line feed that may follow it.
            held = b"\r" if rest.endswith(b"\r") else b""
            rest = rest.removesuffix(held).replace(b"\r\n", b"\n").replace(b"\r", b"\n") + held
        if end := _last_row_end(rest):
            yield rest[:end]
            rest = rest[end:]
        elif len(rest) > MOST_LINE_BYTES:
            raise DataError(
                say(
                    "{name} has a line longer than {value} MB: it is no table.",
                    name=origin.name,
                    value=MOST_LINE_BYTES >> 20,
                )
            )
    if rest := rest.rstrip(b"\r\x1a"):
        yield rest + b"\n"


def _last_row_end(text: bytes) -> int:
    """The last line end outside quotes. A lone quote far above, as in 5" disk, opens nothing."""
    end = last = text.rfind(b"\n") + 1
    quotes = text.count(b'"', 0, end) if b'"' in text else 0
    for _ in range(1000):
        if quotes % 2 == 0:
            return end
        previous = text.rfind(b"\n", 0, end - 1) + 1
        quotes -= text.count(b'"', previous, end)
        end = previous
    return last


def _utf8(origin: Origin, encoding: str | None, size: int) -> Iterator[bytes]:
    decoder = None
    try:
        with origin.open() as file:
            while piece := file.read(size):
                # A piece that ends with its line is passed on without a copy.
                piece += file.readline(size)
                if not (decoder or encoding) and piece.isascii() and b"\0" not in piece:
                    yield piece
                    continue
                if decoder is None:
                    guessed, encoding = not encoding, encoding or _detect(piece)
                    assumed = guessed and not encoding.startswith("utf")
                    # Text in another code page has bytes that this one lacks, and its numbers still count.
                    decoder = codecs.getincrementaldecoder(encoding)("replace" if assumed else "strict")
                    if assumed:
                        add_note(origin.notes, _assumed(encoding, piece))
                yield decoder.decode(piece).replace("\ufeff", "").replace("\0", "").encode()
            if decoder:
                decoder.decode(b"", final=True)
    except (UnicodeError, LookupError) as error:
        raise DataError(
            say(
                "{name} cannot be read as {encoding} text. If it is a table, save it as UTF-8 or name its "
                "encoding, as in {option}.",
                name=origin.name,
                encoding=encoding,
                option=option("encoding", "cp1252"),
            )
        ) from error


def _assumed(encoding: str, piece: bytes) -> Message:
    word = re.search(rb"[A-Za-z]{0,30}[\x80-\xff][A-Za-z\x80-\xff]{0,30}", piece)
    return say(
        "The text is not Unicode, and was read as {encoding}, which gives {word}. If that is misspelled, "
        "name the encoding, as in {option}.",
        encoding="Windows-1252" if encoding == "cp1252" else encoding,
        word=quoted(word[0].decode(encoding, "replace") if word else ""),
        option=option("encoding", "mac_roman"),
    )


def _detect(piece: bytes) -> str:
    import chardet

    # Lines of plain digits say nothing about the encoding, and would drown the few that do.
    lines = islice(filterfalse(bytes.isascii, piece.splitlines()), 200)
    telling = piece if b"\0" in piece else b"\n".join(lines)
    found = chardet.detect(
        telling, max_bytes=_DETECTION_BYTES, include_encodings=ENCODINGS, compat_names=False
    )
    return found["encoding"] or "utf-8"

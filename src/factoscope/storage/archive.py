"""The container: a ZIP archive of one JSON document and the arrays that it refers to."""

import json
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from factoscope import __version__
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.model.estimator import Estimator, Layer
from factoscope.model.interface import HoldsModel, require_estimator
from factoscope.output import PathLike, replacing
from factoscope.storage.encoding import Decoder, Encoder
from factoscope.storage.migrations import VERSION

FORMAT = "factoscope model"

_DOCUMENT = "model.json"
_MOST_UNPACKED = 100  # times the file's size; we store without compression, but a user may zip it again
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    RuntimeError,
    MemoryError,
    OSError,
)


def save(model: Estimator | HoldsModel, path: PathLike, *, missing_values: Iterable[str] = ()) -> None:
    """Write a fitted estimator to a file that every later version can `load`.

    `missing_values` are cells, such as "999", that `factoscope project` must read as missing.

    >>> import tempfile
    >>> import factoscope as fs
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     fs.save(fs.PCA().fit([[1, 2], [3, 1], [4, 5]]), f"{folder}/pca.model")
    ...     fs.load(f"{folder}/pca.model").n_components_
    2
    """
    fitted, encoder = require_estimator(model, "save"), Encoder()
    document = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": __version__,
        "missing_values": list(map(str, missing_values)),
        "model": encoder.encode(fitted),
    }
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        # A bare ZipInfo has a fixed date, so the same model always gives the same bytes.
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), json.dumps(document, allow_nan=False))
        for number, array in enumerate(encoder.arrays):
            with archive.open(zipfile.ZipInfo(_array_name(number)), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def load(path: PathLike) -> Any:
    """Read a model that `save` wrote. It has every result but those of its rows, and places new ones.

    Its class is that of the model that was saved, which a type checker cannot know.

    >>> import factoscope as fs
    >>> fs.load("README.md")
    Traceback (most recent call last):
    factoscope.errors.DataError: 'README.md' is damaged, or is not a factoscope model...
    """
    from factoscope.scikit_learn import estimator

    return read_model(path, estimator)[0]


def read_model(path: PathLike, layer: Layer = Estimator.like) -> tuple[Estimator, list[str]]:
    """The model, in its class under this layer, and the cells that stood for missing values in its table."""
    file, name = Path(path).expanduser(), repr(str(path))
    if not file.is_file():
        raise DataError(say("There is no model file {name}.", name=name))
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_UNPACKED * file.stat().st_size:
                raise DataError(
                    say(
                        "{name} unpacks to over {most_unpacked} times its size, which no model does.",
                        name=name,
                        most_unpacked=_MOST_UNPACKED,
                    )
                )
            document = json.loads(archive.read(_DOCUMENT))
            if document["format"] != FORMAT:
                raise ValueError("another format")
            if document["version"] > VERSION:
                raise DataError(
                    say(
                        "{name} is in version {document} of the model format, which is newer than this "
                        "factoscope's {version}. Upgrade factoscope to read it.",
                        name=name,
                        document=document["version"],
                        version=VERSION,
                    )
                )

            def read_array(number: int) -> np.ndarray:
                with archive.open(_array_name(number)) as member:
                    array = np.lib.format.read_array(member, allow_pickle=False)
                    member.read()  # the checksum is verified at the member's end
                return array

            model = Decoder(read_array, document["version"], layer).decode(document["model"])
            model.require_fitted()
            return model, list(document["missing_values"])
    except DataError:
        raise
    except _DAMAGE as problem:
        raise DataError(
            say(
                "{name} is damaged, or is not a factoscope model ({problem}). Save the model again.",
                name=name,
                problem=problem,
            )
        ) from problem


def _array_name(number: int) -> str:
    return f"arrays/{int(number)}.npy"

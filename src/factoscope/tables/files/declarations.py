"""What a file and the options that read it say of its columns, beyond their values."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Self

import pandas as pd


@dataclass(frozen=True)
class Declarations:
    """A frame carries these in its `attrs`, so that `analyze` takes it as the commands take its file."""

    labels: Mapping[str, str] = field(default_factory=dict)  # variable labels and question texts
    weight_column: str | None = None  # by which an SPSS file weights its rows
    numeric_columns: Sequence[Hashable] = ()  # numbers by the user's word, whatever they look like
    named_columns: Sequence[str] = ()  # asked for by their own names, not by a range or a pattern
    keep_totals: bool = False

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Self:
        return cls(**{each.name: frame.attrs[each.name] for each in fields(cls) if each.name in frame.attrs})

    def as_attrs(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if value}

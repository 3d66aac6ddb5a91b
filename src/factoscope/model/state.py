"""Fitted state as plain names and arrays. The names are the file format, and belong to no class.

A `Record` says under which name each field of a class is stored. To rename a field, map its stored name to
the new one with `renamed`. To add, remove or reshape a stored name, write a migration in `storage`.
"""

from collections.abc import Callable, Mapping
from typing import Any, Generic, Protocol, TypeAlias, TypeVar

# Numbers, text, labels, arrays, pandas tables and estimators, in lists and mappings: `storage` writes them.
Stored: TypeAlias = Any
State: TypeAlias = dict[str, Stored]
T = TypeVar("T")


class OnDemand(Generic[T]):
    """A dataclass field that may be given as a function, which is called when it is first read or saved."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, state: object, owner: type) -> T | None:
        if state is None:
            return None
        if callable(value := vars(state).get(self._name)):
            value = vars(state)[self._name] = value()
        return value

    def __set__(self, state: object, value: T | Callable[[], T] | None) -> None:
        vars(state)[self._name] = value


class Form(Protocol):
    """The way between a value and what is stored of it."""

    def store(self, value: Stored, /) -> Stored: ...

    def restore(self, stored: Stored, /) -> Stored: ...


class AsIs:
    def store(self, value: Stored) -> Stored:
        return value

    def restore(self, stored: Stored) -> Stored:
        return stored


AS_IS = AsIs()


class Record:
    """`names` lists the stored names, apart from the `nested` ones, which have a form of their own."""

    def __init__(
        self,
        kind: Callable[..., object],
        names: str,
        renamed: Mapping[str, str] | None = None,
        **nested: Form,
    ) -> None:
        self.kind, self._renamed = kind, renamed or {}
        self._forms: dict[str, Form] = {**dict.fromkeys(names.split(), AS_IS), **nested}

    def store(self, value: object) -> State | None:
        if value is None:
            return None
        return {name: form.store(getattr(value, self._field(name))) for name, form in self._forms.items()}

    def restore(self, stored: State | None) -> object:
        if stored is None:
            return None
        return self.kind(
            **{self._field(name): form.restore(stored[name]) for name, form in self._forms.items()}
        )

    def _field(self, name: str) -> str:
        return self._renamed.get(name, name)


class Each:
    """A tuple of values of one form."""

    def __init__(self, form: Form) -> None:
        self._form = form

    def store(self, values: tuple[object, ...]) -> list[Stored]:
        return [self._form.store(value) for value in values]

    def restore(self, stored: list[Stored]) -> tuple[object, ...]:
        return tuple(map(self._form.restore, stored))


class OneOf:
    """A value of one of several classes, stored with the name that says which."""

    def __init__(self, **records: Record) -> None:
        self._records = records

    def store(self, value: object) -> State | None:
        kinds = (name for name, record in self._records.items() if type(value) is record.kind)
        return None if value is None else {(name := next(kinds)): self._records[name].store(value)}

    def restore(self, stored: State | None) -> object:
        if stored is None:
            return None
        ((name, fields),) = stored.items()
        return self._records[name].restore(fields)

"""What each column does in an analysis, given what it holds and what the user asked for."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from factoscope.aliases import Label
from factoscope.errors import DataError
from factoscope.messages import listed, say
from factoscope.tables.files import Kind
from factoscope.workflow.input_table import InputTable
from factoscope.workflow.request import Request

_REASONS = {
    "date": say("dates"),
    "text": say("free text"),
    "identifier": say("an identifier"),
    "empty": say("empty"),
    "category": say("categories"),
    "number": say("numbers"),
}


@dataclass(frozen=True)
class Roles:
    """The `active`, `supplementary` and `left_out` columns, and those of the weights and the labels."""

    active: list[Label]
    supplementary: list[Label]
    left_out: dict[Label, str]  # with the reason
    kinds: Mapping[Label, Kind]
    weight: Label | None = None
    label: Label | None = None
    terms: Mapping[Label, str] = field(default_factory=dict)  # the classes or the constraints, with that role

    @property
    def notes(self) -> list[str]:
        empty, categories = (
            [name for name, reason in self.left_out.items() if reason == _REASONS[kind]]
            for kind in ("empty", "category")
        )
        notes = [say("Empty columns were left out: {names}.", names=listed(empty))] if empty else []
        if categories:
            notes.append(say("These columns of categories were left out: {names}.", names=listed(categories)))
        return list(notes)

    def by_role(self, types: Mapping[Label, str], unused: Collection[Label] = ()) -> dict[str, list[Label]]:
        """The columns by role. `types` says how the model took each one, and `unused` which it dropped."""
        words = {
            ("active", False): say("active, numeric"),
            ("active", True): say("active, categorical"),
            ("supplementary", False): say("supplementary, numeric"),
            ("supplementary", True): say("supplementary, categorical"),
        }
        groups: dict[str, list[Label]] = {} if self.label is None else {say("row labels"): [self.label]}
        for role, names in (("active", self.active), ("supplementary", self.supplementary)):
            for name in names:
                categorical = types.get(name, self.kinds[name]) in ("categorical", "category")
                groups.setdefault(say("left out") if name in unused else words[role, categorical], []).append(
                    name
                )
        for name, role in self.terms.items():
            groups.setdefault(role, []).append(name)
        if self.weight is not None:
            groups[say("weights")] = [self.weight]
        for name, reason in self.left_out.items():
            groups.setdefault(say("left out ({reason})", reason=reason), []).append(name)
        return groups


@dataclass(frozen=True)
class Candidates:
    """The columns that could be active: numbers and categories that were given no other role."""

    table: InputTable
    numbers: list[Label]
    categories: list[Label]

    @classmethod
    def of(cls, table: InputTable, request: Request) -> "Candidates":
        apart = table.match(request.set_apart)
        return cls(table, table.of_kind("number", apart), table.of_kind("category", apart))


@dataclass(frozen=True)
class Selection:
    """The columns that a method makes active, and whether it can place the others as supplementary."""

    active: list[Label]
    places_others: bool = True


def assign_roles(candidates: Candidates, selection: Selection, request: Request) -> Roles:
    table = candidates.table
    if not selection.active:
        raise no_active_column(candidates)
    weight = table.match([request.weight])[0] if request.weight else None
    others = candidates.numbers + candidates.categories if selection.places_others else []
    active = set(selection.active)
    extras = {*table.match(request.supplementary), *others} - {*active, weight, *table.of_kind("empty")}
    placed = {*active, *extras, weight}
    return Roles(
        [name for name in table.kinds if name in active],
        [name for name in table.kinds if name in extras],
        {
            name: table.set_aside.get(name) or _REASONS[kind]
            for name, kind in table.kinds.items()
            if name not in placed
        },
        table.kinds,
        weight,
        table.label,
    )


def no_active_column(candidates: Candidates) -> DataError:
    if candidates.categories:
        cause = say(
            "{names} hold categories. Use mca, or give the order of a scale's words in --answers.",
            names=listed(candidates.categories),
        )
    elif candidates.numbers:
        cause = say(
            "{names} hold measurements. Use pca, or name codes in --categorical.",
            names=listed(candidates.numbers),
        )
    else:
        cause = say("none that holds numbers or categories is left to analyse.")
    return DataError(say("There is no active column: {cause}", cause=cause))

"""The tables and the figures that any ordination's clouds call for."""

from collections.abc import Iterator, Mapping

from factoscope.messages import say
from factoscope.model.account import Chart, CloudTable, Entry, ResultTable, Section
from factoscope.model.clouds import CategoryCloud, Cloud
from factoscope.model.ordination import Ordination

_LEGEND = say("ctr: contribution to the axis, in percent. cos²: quality of representation.")


def standard_sections(model: Ordination) -> Iterator[Section]:
    """The eigenvalues, every cloud but the rows as a table, and the maps that suit each kind of cloud."""
    clouds, count = model.clouds(), len(model.kept_axes())
    eigenvalues = ResultTable(
        "eigenvalues", lambda: model.eigenvalues_.rename_axis("axis"), say("Eigenvalues"), brief=True
    )
    if not count:
        yield Section("dimensions", [eigenvalues])
        return
    yield Section("dimensions", [scree_chart(), eigenvalues])
    others = {name: cloud for name, cloud in clouds.items() if cloud.role.side == "columns"}
    yield Section(
        "groups", [CloudTable(name, cloud) for name, cloud in others.items() if cloud.kind == "groups"]
    )
    others = {name: cloud for name, cloud in others.items() if cloud.kind != "groups"}
    yield Section(
        "columns", [*_column_charts(others, count), *_cloud_tables(others), *[_LEGEND] * bool(others)]
    )
    if model.row_kind != "profiles":
        yield Section("rows", list(row_charts(clouds)))


def scree_chart() -> Chart:
    return Chart(
        "scree",
        say("Each bar gives its share of the inertia; each key, the number of axes that its rule keeps."),
    )


def row_charts(clouds: Mapping[str, Cloud]) -> Iterator[Chart]:
    yield Chart("rows", say("Rows that lie together are alike."))
    if "columns" in clouds and clouds["columns"].kind == "variables" and "groups" not in clouds:
        yield Chart("biplot", say("Rows that lie far in an arrow's direction are high in its column."))
        if "contributions" in clouds["columns"].measures:
            yield Chart("scatter", say("The two columns that contribute most to the first axis."), minor=True)


def _cloud_tables(clouds: Mapping[str, Cloud]) -> Iterator[Entry]:
    for name, cloud in clouds.items():
        yield CloudTable(name, cloud)
        if isinstance(cloud, CategoryCloud):
            yield ResultTable(f"{name.removesuffix('categories')}eta2", cloud.eta2.copy)


def _column_charts(clouds: Mapping[str, Cloud], n_axes: int) -> Iterator[Chart]:
    active = {cloud.kind for cloud in clouds.values() if not cloud.role.supplementary}
    circle = Chart(
        "correlation_circle",
        say(
            "Arrows that point the same way are correlated. The nearer its tip is to the circle, the better "
            "a column is shown."
        ),
    )
    if "variables" in active:
        yield circle
    if "categories" in active:
        yield Chart(
            "categories",
            say("Categories that lie together tend to be held by the same rows. Rare ones lie far out."),
        )
        yield Chart("eta2", say("The share of each axis's variance that each variable accounts for."))
    if "variables" not in active and any(cloud.kind == "variables" for cloud in clouds.values()):
        yield circle
    if any("contributions" in cloud.measures and not cloud.role.supplementary for cloud in clouds.values()):
        for axis in range(1, min(n_axes, 2) + 1):
            yield Chart("contributions", options={"axes": axis}, file=f"contributions_{axis}")
        for axis in range(1, min(n_axes, 2) + 1) if "profiles" in active else ():
            yield Chart(
                "contributions",
                options={"axes": axis, "of": "rows"},
                file=f"row_contributions_{axis}",
                minor=True,
            )
        yield Chart(
            "cos2", say("The share of each point's distance to the centre that each axis shows."), minor=True
        )

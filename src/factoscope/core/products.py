"""Products with a centred table, tile by tile, with the centring implicit wherever that is accurate."""

import numpy as np

from factoscope.core.moments import FOR_PRODUCTS, FOR_SPECTRA, FOR_SQUARES, needed_shift
from factoscope.core.numbers import Sparse, dense, is_by_columns, scaled, shaped_like, shifted, sweep
from factoscope.core.table import Table
from factoscope.core.threads import slices
from factoscope.core.triplet import Triplet
from factoscope.core.types import Floats, Tile

_SMALL_CELLS = 100_000
_CACHED_CELLS = 1 << 19  # the squares of a larger tile would go through main memory


def project(table: Table, triplet: Triplet, projector: Floats, with_norms: bool = False) -> Floats:
    """(table - center) @ projector, followed on request by a column of squared distances to the centre."""
    split, n_axes = table.n_numbers, projector.shape[1]
    # Built axis by axis: BLAS is quicker that way round, and so is reading one axis afterwards.
    out = (np.empty if split else np.zeros)((n_axes + with_norms, table.n_rows))
    if split and table.n_rows:
        _project_numbers(table, triplet, projector[:split], with_norms, out)
    if table.indicators.width and table.n_rows:
        table.indicators.add_product(_level_lookup(table, triplet, projector[split:], with_norms), out.T)
    return out.T


def centred(table: Table, triplet: Triplet) -> Floats:
    """table - center, written out. A row that holds none of a variable's levels lies at its centre."""
    split = table.n_numbers
    out = np.zeros((table.n_rows, table.width))
    if split:
        out[:, :split] = table.numbers.to_array() - triplet.center[:split]
    if table.indicators.width:
        lookup = _level_lookup(table, triplet, np.eye(table.indicators.width), with_norms=False)
        table.indicators.add_product(lookup, out[:, split:])
    return out


def back_project(table: Table, triplet: Triplet, values: Floats) -> Floats:
    """(table - center)ᵀ @ values."""
    split = table.n_numbers
    shift, offset = _centring(table, triplet, FOR_PRODUCTS)
    by_rows = not table.numbers.is_wide
    out = np.empty((values.shape[1], table.width))

    def visit(tile: Tile, rows: slice, columns: slice, scratch: Floats) -> tuple[Floats, ...] | None:
        product = _premultiplied(values[rows].T, shifted(tile, _part(shift, columns), scratch))
        if by_rows:
            return (product,)
        out[:, columns] = product
        return None

    if split and (sums := sweep(table.numbers, visit, by_rows)):
        out[:, :split] = sums[0]
    if table.indicators.width:
        out[:, split:] = table.indicators.sums(values).T
    for row, total in zip(out, values.sum(axis=0), strict=True):
        row[:split] -= total * offset
        row[split:] -= total * triplet.center[split:]
    return out.T


def covariance_times(table: Table, triplet: Triplet, projector: Floats) -> Floats:
    """The table's covariance matrix @ projector. On numbers alone, each tile is fetched just once."""
    shares = table.shares
    if table.indicators.width or table.numbers.is_wide:
        return back_project(table, triplet, project(table, triplet, projector) * shares[:, None])
    shift, offset = _centring(table, triplet, FOR_PRODUCTS)
    left = np.ascontiguousarray(projector.T)
    origin = (left @ offset)[:, None]

    def visit(tile: Tile, rows: slice, _: slice, scratch: Floats) -> tuple[Floats, ...]:
        tile = shifted(tile, shift, scratch)
        scores = (_premultiplied(left, tile.T) - origin) * shares[rows]
        return _premultiplied(scores, tile), scores.sum(axis=1)

    product, totals = sweep(table.numbers, visit, by_rows=True, least=128)
    return (product - totals[:, None] * offset).T


def gram(table: Table, triplet: Triplet) -> Floats:
    """Z·M·Zᵀ: the inner products of the centred rows."""
    split, root = table.n_numbers, triplet.root
    shift, _ = _centring(table, triplet, FOR_SPECTRA)
    unit = bool((root[:split] == 1).all())

    def visit(tile: Tile, _: slice, columns: slice, scratch: Floats) -> tuple[Floats, ...]:
        tile = shifted(tile, _part(shift, columns), scratch)
        tile = tile if unit else scaled(tile, root[:split][columns], scratch)
        return (dense(tile @ tile.T),)

    products = np.zeros((table.n_rows, table.n_rows))
    if split:
        products += sweep(table.numbers, visit, by_rows=False, least=1024)[0]
    if table.indicators.width:
        levels = (table.indicators.packed() @ table.indicators.expansion) * root[split:]
        for run in range(0, levels.shape[1], 4096):
            block = levels.tocsr()[:, run : run + 4096].toarray()
            products += block @ block.T
    # Whatever the shift left of the centre goes with the double centring.
    shares = table.shares
    products -= shares @ products
    products -= (products @ shares)[:, None]
    return products


def _centring(table: Table, triplet: Triplet, reach: float) -> tuple[Floats | None, Floats]:
    """What to subtract from each tile of numbers, and what then remains of their centre."""
    center = triplet.center[: table.n_numbers]
    if table.n_rows * table.n_numbers < _SMALL_CELLS and not isinstance(table.numbers, Sparse):
        return center, np.zeros(len(center))
    shift = needed_shift(center, triplet.variance[: table.n_numbers], reach)
    return shift, center if shift is None else center - shift


def _part(shift: Floats | None, columns: slice) -> Floats | None:
    return None if shift is None else shift[columns]


def _premultiplied(matrix: Floats, tile: Tile) -> Floats:
    """matrix @ tile, in the order that the tile's library does best."""
    if isinstance(tile, np.ndarray):
        return (tile.T @ matrix.T).T if is_by_columns(tile) else matrix @ tile
    turned = tile.T
    return np.array([turned @ row for row in matrix]) if 0 < len(matrix) < 4 else (turned @ matrix.T).T


def _project_numbers(
    table: Table, triplet: Triplet, projector: Floats, with_norms: bool, out: Floats
) -> None:
    shift, offset = _centring(table, triplet, FOR_SQUARES if with_norms else FOR_PRODUCTS)
    by_rows = not (table.numbers.is_wide and triplet.is_diagonal)
    left = np.zeros((len(out), table.n_numbers))
    left[: projector.shape[1]] = projector.T
    constant = -left @ offset
    if diagonal_norms := with_norms and triplet.is_diagonal:
        # |x - o|² = |x|² - 2 x·o + |o|², whose middle term rides on the same product.
        metric = triplet.root[: table.n_numbers] ** 2
        left[-1], constant[-1] = -2 * metric * offset, metric @ offset**2

    def visit(tile: Tile, rows: slice, columns: slice, scratch: Floats) -> tuple[Floats, ...] | None:
        tile = shifted(tile, _part(shift, columns), scratch)
        # The squares go first: they fetch the tile from memory quicker than BLAS does.
        norms = _row_squares(tile, metric[columns], scratch) if diagonal_norms else None
        product = _premultiplied(left[:, columns], tile.T)
        if with_norms:
            product[-1] += triplet.squared_norms(dense(tile) - offset) if norms is None else norms
        if not by_rows:
            return (product,)
        np.add(product, constant[:, None], out=out[:, rows])
        return None

    if sums := sweep(table.numbers, visit, by_rows):
        np.add(sums[0], constant[:, None], out=out)


def _row_squares(tile: Tile, metric: Floats, scratch: Floats) -> Floats:
    if not isinstance(tile, np.ndarray):
        return (tile * tile) @ metric
    if not is_by_columns(tile) and tile.shape[1] >= 32 and (metric == 1).all():
        return np.vecdot(tile, tile)
    spare = scratch[len(scratch) // 2 :]
    if tile.size <= _CACHED_CELLS or tile.shape[1] == 1:
        return np.square(tile, out=shaped_like(tile, spare)) @ metric
    runs = slices(tile.shape[1], max(1, _CACHED_CELLS // 8 // len(tile)))
    return np.sum([_row_squares(tile[:, run], metric[run], scratch) for run in runs], axis=0)


def _level_lookup(table: Table, triplet: Triplet, projector: Floats, with_norms: bool) -> Floats:
    """What holding each level adds to a row. A row that holds none of a variable's levels gains nothing."""
    frequency = triplet.center[table.n_numbers :]
    sizes = np.array(table.indicators.sizes)
    starts = np.cumsum(sizes) - sizes

    def variable_totals(values: Floats) -> Floats:
        return np.repeat(np.add.reduceat(values, starts), sizes, axis=0)

    lookup = projector - variable_totals(frequency[:, None] * projector)
    if not with_norms:
        return lookup
    metric = triplet.root[table.n_numbers :] ** 2
    return np.column_stack([lookup, metric * (1 - 2 * frequency) + variable_totals(metric * frequency**2)])

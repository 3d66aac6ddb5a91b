"""Colours, shapes and type sizes, shared by matplotlib and the page. Lengths are in points."""

import numpy as np

from factoscope.core.types import Floats

INK, MUTED, FAINT, GRID, WHITE = "#22272e", "#5c6570", "#c5cad1", "#eceef1", "#ffffff"
BLUE, RED, GREEN, PURPLE, SLATE = "#0072b2", "#d55e00", "#009e73", "#882255", "#64748b"

# From the colour-blind-safe schemes of Okabe and Ito, and of Paul Tol.
PALETTE = (BLUE, RED, GREEN, "#cc79a7", "#e69f00", "#332288", "#56b4e9", PURPLE, "#999933", "#333333")
# Viridis reversed, short of the yellow that vanishes on white; and ColorBrewer's Blues and RdBu.
SEQUENTIAL = ("#86cf3f", "#3fbc73", "#1fa187", "#277f8e", "#365c8d", "#46327e", "#440154")
BLUES = ("#f7fbff", "#c6dbef", "#6baed6", "#2171b5", "#08306b")
DIVERGING = ("#b2182b", "#ef8a62", "#fddbc7", "#f9f9f9", "#d1e5f0", "#67a9cf", "#2166ac")

# Outlines of about equal area, on a unit radius. Seven shapes and ten colours make seventy pairs.
_ARM = 0.42
_PLUS = np.array([(_ARM, _ARM), (_ARM, 1.2), (-_ARM, 1.2)])
_QUARTER = np.array([[0, 1], [-1, 0]])
_CROSS = np.concatenate([_PLUS @ np.linalg.matrix_power(_QUARTER, turn) for turn in range(4)])
POLYGONS: dict[str, Floats] = {
    "triangle": np.array([(0, 1.35), (-1.2, -0.85), (1.2, -0.85)]),
    "square": 0.88 * np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]),
    "diamond": 1.25 * np.array([(0, 1), (-1, 0), (0, -1), (1, 0)]),
    "wedge": np.array([(0, -1.35), (1.2, 0.85), (-1.2, 0.85)]),
    "plus": _CROSS,
    "cross": _CROSS @ (np.array([[1, 1], [-1, 1]]) / np.sqrt(2)),
}
SHAPES = ("circle", *POLYGONS)

TITLE_SIZE, AXIS_SIZE, LABEL_SIZE = 12.0, 10.0, 9.0

_SHADES = 64


def group_colour(number: int) -> str:
    return PALETTE[number % len(PALETTE)]


def group_shape(number: int) -> str:
    return SHAPES[number % len(SHAPES)]


def shades(shares: Floats, stops: tuple[str, ...]) -> np.ndarray:
    """The colour at each share of the way along `stops`; grey for a gap."""
    table = np.array([channels(stop) for stop in stops])
    steps, known = np.linspace(0, 1, _SHADES + 1), np.linspace(0, 1, len(stops))
    ramp = np.column_stack([np.interp(steps, known, channel) for channel in table.T])
    table = np.array([*map(_hex, ramp), FAINT], object)
    return table[np.where(np.isnan(shares), -1, np.clip(shares, 0, 1) * _SHADES).round().astype(int)]


def lightness(colour: str) -> float:
    """From 0 for black to 1 for white."""
    return float(channels(colour) @ (0.299, 0.587, 0.114)) / 255


def readable(colour: str) -> str:
    """The colour, darkened enough to be read as text on white."""
    return _hex(channels(colour) * min(1, 0.4 / max(lightness(colour), 0.01)))


def channels(colour: str) -> Floats:
    return np.array(list(bytes.fromhex(colour[1:])), float)


def _hex(values: Floats) -> str:
    return "#" + bytes(values.round().astype(int).tolist()).hex()

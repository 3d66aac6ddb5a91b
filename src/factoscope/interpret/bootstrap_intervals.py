"""How much the eigenvalues and the map would change with another sample."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from factoscope.aliases import TableLike, Weights
from factoscope.choices import Language
from factoscope.core.row_count import WeightKindOption
from factoscope.core.types import Floats
from factoscope.errors import require_count, require_share
from factoscope.interpret.confidence_regions import Regions, Scatter
from factoscope.messages import say
from factoscope.model.interface import Model, require_model
from factoscope.progress import track
from factoscope.summary import Listing, Summary


@dataclass(frozen=True, eq=False, repr=False)
class Stability:
    """What `bootstrap` finds. A cloud that the model lacks is None.

    Attributes
    ----------
    eigenvalues : by kept axis, the `eigenvalue`, its interval from `lower` to `upper`, its `std_error`, and
        `agreement`: the mean absolute cosine between the axis and that of the same rank in a draw.
    columns, categories, supplementary_columns, supplementary_categories : `Regions` for the coordinates
        of these clouds, each with `intervals` and `ellipses(axes)`.
    correlations : `Regions` for the active columns' correlations, as on the correlation circle.
    rows : `Regions` for the rows of a CA.

    In factor analysis, `columns` holds the loadings, and the eigenvalues are the correlation matrix's.
    """

    eigenvalues: pd.DataFrame
    n_draws: int
    confidence: float
    columns: Regions | None = None
    correlations: Regions | None = None
    categories: Regions | None = None
    supplementary_columns: Regions | None = None
    supplementary_categories: Regions | None = None
    rows: Regions | None = None

    def summary(self, language: Language = "en") -> Summary:
        """The eigenvalues' intervals, and how well each axis comes back."""
        titles = [say("eigenvalue"), say("lower"), say("upper"), say("standard error"), say("agreement")]
        caption = say(
            "Intervals at {confidence:.0%}, from {count:,} draws",
            confidence=self.confidence,
            count=self.n_draws,
        )
        advice = say(
            "An agreement near 1 means that the axis comes back in every draw. Under 0.8, it trades places "
            "with its neighbours: read their plane, not the axis alone."
        )
        table = self.eigenvalues.set_axis(pd.Index(titles, object), axis=1)
        return Summary(say("Stability of the axes"), [Listing(caption, table), advice], language)

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().as_html()


def bootstrap(
    model: Model,
    data: TableLike,
    n_draws: int = 200,
    *,
    confidence: float = 0.95,
    sample_weight: Weights = None,
    weight_kind: WeightKindOption = "auto",
    random_state: int | None = 0,
) -> Stability:
    """Refit a model under random row weights, for intervals on its eigenvalues and regions on its map.

    `data` and `sample_weight` are those that the model was fitted on, and `weight_kind` is by default
    the model's own. CA redraws the counts instead of the rows. Gaps are estimated again in each draw, which
    is then turned onto the model's axes (Procrustes) before its points are compared.

    >>> import factoscope as fs
    >>> tracks = fs.read_table("examples/spotify.csv").loc[:, "danceability":"tempo"]
    >>> stability = fs.bootstrap(fs.PCA(2).fit(tracks), tracks)
    >>> stability.eigenvalues.loc["Dim 1", ["lower", "upper"]].round(1).tolist()
    [2.5, 3.1]
    >>> list(stability.columns.ellipses(axes=(1, 2)))
    ['x', 'y', 'width', 'height', 'angle']
    """
    analysis = require_model(model, "bootstrap").ordination()
    require_count("n_draws", n_draws, 2)
    require_share("confidence", confidence)
    generator = np.random.default_rng(random_state)
    refits = analysis.refits(data, sample_weight, weight_kind, generator)
    estimates = analysis.eigenvalues_["eigenvalue"].iloc[: len(analysis.kept_axes())]
    scatters = {name: Scatter(cloud) for name, cloud in refits.clouds.items()}
    values, agreement = np.empty((2, n_draws, len(estimates)))
    for index in track(range(n_draws), "Bootstrap", n_draws):
        draw = refits.draw()
        values[index], agreement[index] = draw.eigenvalues, draw.agreement
        for name, scatter in scatters.items():
            scatter.add(draw.clouds[name])
    table = _intervals(estimates, values, confidence).assign(agreement=agreement.mean(axis=0))
    regions = {name: scatter.regions(confidence, refits.supports[name]) for name, scatter in scatters.items()}
    return Stability(table, n_draws, confidence, **regions)


def _intervals(estimates: pd.Series, draws: Floats, confidence: float) -> pd.DataFrame:
    """Normal intervals for the cube roots, which are nearly symmetric, less the bias that the draws show.

    Sampling spreads eigenvalues apart, and each draw does so again: percentiles would double that bias.
    Between close eigenvalues the bias is large and poorly known, so it also widens the interval.
    """
    roots, drawn = np.cbrt(estimates.to_numpy()), np.cbrt(draws)
    bias = drawn.mean(axis=0) - roots
    center, margin = roots - bias, ndtri((1 + confidence) / 2) * np.hypot(drawn.std(axis=0, ddof=1), bias)
    table = {
        "eigenvalue": estimates,
        "lower": np.minimum((center - margin).clip(0) ** 3, estimates),
        "upper": np.maximum((center + margin) ** 3, estimates),
        "std_error": draws.std(axis=0, ddof=1),
    }
    return pd.DataFrame(table)

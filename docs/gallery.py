"""Draw the manual's pictures, in docs/images, from the tables in examples. Run: python docs/gallery.py"""

import io
import warnings
from pathlib import Path

import numpy as np
from PIL import Image

import factoscope as fs

DOCS = Path(__file__).parent
EXAMPLES = DOCS.parent / "examples"


def of_tracks():
    tracks = fs.read_table(EXAMPLES / "spotify.csv")
    pca, artists = (
        fs.PCA(supplementary=["track_artist", "track_popularity"]).fit(tracks),
        tracks["track_artist"],
    )
    yield "biplot", fs.plot.biplot(pca, color=artists, labels=4, title="263 Spotify tracks")
    yield "scree", fs.plot.scree(pca)
    yield "correlation_circle", fs.plot.correlation_circle(pca, color="cos2")
    yield "contributions", fs.plot.contributions(pca)
    yield "cos2", fs.plot.cos2(pca)
    yield "correlations", fs.plot.correlations(pca)
    yield "panels", fs.plot.rows(pca, color=artists, outline="ellipse", panels=True)
    yield "confidence_regions", fs.plot.confidence_regions(pca, tracks)


def of_penguins():
    penguins = fs.read_table(EXAMPLES / "penguins.csv")
    famd = fs.FAMD(supplementary=["species"]).fit(penguins)
    yield (
        "scatter",
        fs.plot.scatter(penguins, "bill_length_mm", "bill_depth_mm", color="species", labels=False),
    )
    yield "rows", fs.plot.rows(famd, color="species", data=penguins, outline="ellipse", labels=False)
    yield "eta2", fs.plot.eta2(famd)
    hcpc = fs.HCPC(fs.PCA(supplementary=["species", "island", "sex"]), n_clusters=3).fit(penguins)
    yield "dendrogram", fs.plot.dendrogram(hcpc)
    yield "clusters", fs.plot.clusters(hcpc, outline="hull", labels=False)
    yield "cluster_profiles", fs.plot.cluster_profiles(hcpc)


def of_other_tables():
    counts = fs.read_table(EXAMPLES / "hair_eyes.csv")
    ca = fs.CA().fit(counts)
    yield "correspondences", fs.plot.biplot(ca)
    yield "residuals", fs.plot.residuals(ca, counts)
    yield (
        "categories",
        fs.plot.categories(fs.MCA().fit(fs.read_table(EXAMPLES / "titanic.csv"), sample_weight="people")),
    )
    groups = {"exercise": ["chins", "situps", "jumps"], "body": ["weight", "waist", "pulse"]}
    mfa = fs.MFA(groups).fit(fs.read_table(EXAMPLES / "linnerud.csv"))
    yield "groups", fs.plot.groups(mfa)
    yield "partial_rows", fs.plot.partial_rows(mfa)
    factors = fs.FactorAnalysis().fit(fs.read_table(EXAMPLES / "questionnaire.csv"))
    yield "loadings", fs.plot.loadings(factors)
    yield "factor_diagram", fs.plot.factor_diagram(factors)


def of_the_tutorial():
    penguins = fs.read_table(EXAMPLES / "penguins.csv")
    pca = fs.PCA(supplementary=["species", "island", "sex"]).fit(penguins)
    yield "tutorial_scree", fs.plot.scree(pca)
    yield "tutorial_circle", fs.plot.correlation_circle(pca)
    yield "tutorial_biplot", fs.plot.biplot(pca, color="species", data=penguins, labels=False)


def of_other_methods():
    meadows = fs.read_table(EXAMPLES / "dune.csv", exclude=["moisture", "use", "manure"])
    yield "triplot", fs.plot.triplot(fs.CanonicalCA(constraints=["soil_depth", "management"]).fit(meadows))
    tracks = fs.read_table(EXAMPLES / "spotify.csv").loc[:, "danceability":"tempo"]
    yield "outliers", fs.plot.outliers(fs.PCA(3).fit(tracks))
    survey = fs.read_table(EXAMPLES / "survey.csv", missing_values=-99)
    keys = {name: list(survey.filter(like=f"{name}_")) for name in ("calm", "order", "warm")}
    yield "path_diagram", fs.plot.factor_diagram(fs.CFA(keys, ordinal=True).fit(survey))


def of_a_crowd():
    random = np.random.default_rng(0)
    centres = random.normal(0, 2, (3, 5))[random.integers(3, size=200_000)]
    yield "crowd", fs.plot.rows(fs.PCA().fit(centres + random.standard_t(8, centres.shape)), labels=4)


def save(figure, path, dpi):
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=dpi)
    Image.open(buffer).convert("RGB").quantize(
        256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE
    ).save(path, optimize=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", fs.DataWarning)
    (DOCS / "images").mkdir(exist_ok=True)
    for figures in (of_tracks, of_penguins, of_other_tables, of_the_tutorial, of_other_methods, of_a_crowd):
        for name, figure in figures():
            save(figure, DOCS / "images" / f"{name}.png", {"biplot": 130, "panels": 60}.get(name, 80))

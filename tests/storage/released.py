"""One fitted model of each kind. Run as a script, it saves those of the current format version.

Files of a released version are never written again: they are what users have on their disks.
"""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import factoscope as fs
from factoscope.storage.migrations import VERSION

HERE = Path(__file__).parent


def read(name, **options):
    return pd.read_csv(HERE.parents[1] / "examples" / f"{name}.csv", **options)


def models():
    """By name, an unfitted model and its table."""
    penguins = read("penguins")
    sizes = penguins.drop(columns=["island", "sex"])
    answers = read("questionnaire").select_dtypes("number")
    iris, dune = read("iris"), read("dune", index_col=0)
    counts = dune.iloc[:, :30]
    plots, kinds = counts.assign(use=dune["use"]), penguins[["species", "island", "sex"]].dropna()
    pair = {"exercise": ["chins", "situps", "jumps"], "body": ["weight", "waist", "pulse"]}
    scales = {name: [item for item in answers if item.startswith(name)] for name in ("calm", "order", "warm")}
    groups = {"origin": ["species", "island"], "bill": [2, 3], "body": [4, 5, 6]}
    return {
        "pca": (fs.PCA(3, metric=np.eye(4) + 0.5, supplementary="species", whiten=True), sizes),
        "ca": (fs.CA(supplementary=["hazel"]), read("hair_eyes", index_col=0)),
        "mca": (fs.MCA(passive={"sex": "(missing)"}), penguins[["species", "island", "sex"]]),
        "famd": (fs.FAMD(missing_categories="impute"), penguins.assign(flat=1)),
        "mfa": (fs.MFA(groups, supplementary_groups=["origin"]), penguins),
        "between": (fs.BetweenPCA("species"), sizes),
        "within": (fs.WithinPCA("species"), sizes),
        "imputer": (fs.Imputer(2), sizes.drop(columns="species")),
        "fa": (fs.FactorAnalysis(2), answers),
        "hcpc": (fs.HCPC(fs.FAMD(), 3), penguins),
        # Since version 2.
        "robust": (fs.RobustPCA(3, supplementary="species"), iris),
        "lda": (fs.DiscriminantAnalysis("species"), iris),
        "between_ca": (fs.BetweenCA("use"), plots),
        "within_ca": (fs.WithinCA("use"), plots),
        "between_mca": (fs.BetweenMCA("species"), kinds),
        "within_mca": (fs.WithinMCA("species"), kinds),
        "rda": (fs.RDA(["soil_depth", "use"], preprocess="hellinger"), plots.join(dune["soil_depth"])),
        "cca": (fs.CanonicalCA(["soil_depth"], conditions=["use"]), plots.join(dune["soil_depth"])),
        "coinertia": (fs.CoInertia(pair), read("linnerud")),
        "pcoa": (fs.PCoA(3, distance="braycurtis", save_rows=True), counts),
        "cfa": (fs.CFA(scales), answers),
    }


def place(model, table):
    rows = table.iloc[::40].combine_first(table[:4])
    return np.asarray((model.predict if isinstance(model, fs.HCPC) else model.transform)(rows), float)


if __name__ == "__main__":
    warnings.simplefilter("ignore", fs.DataWarning)
    folder = HERE / f"version{VERSION}"
    folder.mkdir()
    placed = {}
    for name, (model, table) in models().items():
        fs.save(model.fit(table), folder / f"{name}.model")
        placed[name] = place(model, table).tolist()
    (folder / "placed.json").write_text(json.dumps(placed))

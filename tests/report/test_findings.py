import html
import re

import numpy as np
import pandas as pd
import pytest

import factoscope as fs


@pytest.fixture
def report(tmp_path):
    def write(model, data, *arguments, **options):
        fs.write_report(model, data, tmp_path / "page.html", *arguments, **options)
        return (tmp_path / "page.html").read_text(encoding="utf-8")

    return write


def between(page, tag):
    return html.unescape(re.sub(r"<[^>]+>", " ", re.search(f"<{tag}>(.*?)</{tag}>", page, re.DOTALL)[1]))


@pytest.fixture
def noise():
    random = np.random.default_rng(1)
    return pd.DataFrame(random.normal(size=(300, 6)), columns=list("abcdef")).assign(
        team=random.choice(list("xyz"), 300)
    )


def test_spotify_findings_in_both_languages(report, spotify):
    model = fs.PCA(supplementary=["track_artist", "track_popularity"]).fit(spotify)
    page = report(model, spotify, set_aside={"released": "dates"}, notes=["A title was passed over."])
    told = between(page, "dl")
    for claim in (
        "263 rows and 8 active columns",
        "3 axes are larger than chance would give",
        "Dim 1 (35.1%) opposes energy (r = 0.88)",
        "to acousticness (r = -0.78)",
        "“Billie Eilish” stands out: lower loudness",
        "No notable link with any kept axis: track_popularity",
        "Set aside (dates): released",
        "A title was passed over.",
    ):
        assert claim in told
    assert len(page.encode()) < 1_000_000
    assert "http" not in page
    assert page == report(model, spotify, set_aside={"released": "dates"}, notes=["A title was passed over."])
    french = report(model, spotify, "fr")
    assert "Dim 1 (35,1\u202f%) oppose energy (r = 0,88)" in between(french, "dl")
    assert not re.search(r"\b(the|and|with|rows)\b", between(french, "dl"))


def test_noise_is_called_noise(report, noise):
    told = between(report(fs.HCPC(fs.PCA(supplementary="team")).fit(noise), noise), "dl")
    assert "little structure" in told
    assert "No evidence of real clusters" in told
    assert "No row lies farther out" in told
    assert not re.search("opposes|rises|differ most|stands out|Cluster 1", told)


def test_a_planted_outlier_and_real_clusters_are_named(report, noise, penguins):
    noise.loc[17, ["a", "b"]] = 40
    told = between(report(fs.PCA(supplementary="team").fit(noise), noise), "dl")
    assert "Row “18” builds" in told and "mostly due to a (40, against a mean of" in told
    model = fs.HCPC(fs.PCA(supplementary=["species", "island", "sex"])).fit(penguins)
    assert "Cluster 2 (n = 123): “species: Gentoo” (100%, against 36% overall)" in between(
        report(model, penguins), "dl"
    )


CASES = {
    "CA": ("hair_eyes", fs.CA(), "χ² = 138.29, df = 9"),
    "MCA": ("titanic", fs.MCA(supplementary="people"), "Categorical columns were coded as 10 indicators"),
    "FAMD": ("penguins", fs.FAMD(supplementary=["species"]), "“island: Biscoe”"),
    "MFA": (
        "linnerud",
        fs.MFA({"exercise": ["chins", "situps"], "body": ["weight", "waist"]}),
        "RV coefficients",
    ),
    "factors": ("questionnaire", fs.FactorAnalysis(), "Factor 1 is marked by calm_worries"),
    "one axis": ("maternal", fs.PCA(1, scale=False), "centred, but not scaled"),
    "clusters": ("maternal", fs.HCPC(fs.PCA(2), n_clusters=3), "cut into 3 clusters"),
}


@pytest.mark.parametrize("case", CASES)
def test_every_method_has_a_report_whose_code_rebuilds_it(report, examples, tmp_path, monkeypatch, case):
    name, model, claim = CASES[case]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.csv").write_bytes((examples / f"{name}.csv").read_bytes())
    data = fs.read_table("data.csv")
    page = report(model.fit(data), data)
    assert claim in between(page, "main")
    assert f"factoscope {fs.__version__}" in page
    exec(between(page, "code"), {})
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == page


def test_models_without_rows(report, examples, spotify, maternal):
    matrix = fs.correlate(maternal)
    assert 'id="figure-rows"' not in report(fs.PCA().fit(matrix), matrix)
    assert "Correlation.read" in report(fs.FactorAnalysis(1).fit(matrix), matrix)
    scan = fs.scan_table(examples / "spotify.csv")
    streamed = fs.PCA(supplementary=["track_artist", "track_popularity"]).fit(scan)
    assert 'id="figure-rows"' in report(streamed, scan)
    assert "rest on 100 of the 263 rows" in report(streamed, spotify.head(100), sampled_from=263)


def test_an_independent_table_has_no_figure(report):
    page = report(fs.CA().fit([[1, 2], [2, 4]]), [[1, 2], [2, 4]])
    assert "exactly independent" in between(page, "dl")
    assert "<figure" not in page


def test_weights_reach_the_description_of_groups(report, penguins):
    table = penguins.dropna().drop(columns=["island", "sex"])
    weights = np.arange(len(table)) % 3
    repeated = table.iloc[np.repeat(np.arange(len(table)), weights)]
    model = fs.PCA(supplementary="species", weight_kind="counts")
    pages = report(model.fit(table, sample_weight=weights), table), report(model.fit(repeated), repeated)
    first, second = (re.search("What sets the groups.*?</table>", page, re.DOTALL)[0] for page in pages)
    assert re.sub(r"<[^>]+>", "", first) == re.sub(r"<[^>]+>", "", second)
    assert "Rows of no weight are supplementary: 111" in pages[0]


def test_the_page_does_not_grow_with_the_rows(report):
    values = np.random.default_rng(0).normal(size=(200_000, 6))
    values[123_456] = 12
    page = report(fs.PCA().fit(values), values)
    assert len(page.encode()) < 2_500_000
    assert '"123457"' in page
    assert "counts 200,000 points" in page


def test_a_failure_leaves_the_old_page(tmp_path, maternal):
    (path := tmp_path / "page.html").write_text("old")
    with pytest.raises(fs.DataError, match="language"):
        fs.write_report(fs.PCA().fit(maternal), maternal, path, language="de")
    assert path.read_text() == "old"


def test_classes_are_not_called_supplementary(report, penguins):
    sizes = penguins.drop(columns=["island", "sex"])
    for model in (fs.BetweenPCA("species").fit(sizes), fs.WithinPCA("species").fit(sizes)):
        page = report(model, sizes)
        assert f"classes of species, which hold {model.ratio_:.1%}" in between(page, "dl")
        assert "No notable link" not in page and "took no part" not in page


def test_the_methods_say_how_the_axes_were_counted(report, noise, hair_eyes):
    numbers = noise.drop(columns="team")
    assert "200 simulations of unrelated variables (Horn)" in report(fs.PCA().fit(numbers), numbers)
    assert "the largest eigenvalue in 200 simulations" in report(fs.FAMD().fit(noise), noise)
    assert "Tracy–Widom" in report(fs.CA().fit(hair_eyes), hair_eyes)


@pytest.mark.parametrize("model", [fs.PCA(weight_kind="counts"), fs.FactorAnalysis(1, weight_kind="counts")])
def test_weights_are_told_even_by_a_loaded_model(report, maternal, model, tmp_path):
    fs.save(model.fit(maternal, sample_weight=np.arange(40) % 2 + 1), tmp_path / "model")
    page = report(fs.load(tmp_path / "model"), maternal)
    assert (
        "covers 40 rows" in page and "stand for 60 observations" in page and "sample_weight=weights" in page
    )


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_shares_are_not_tested_as_counts(report, hair_eyes, axis):
    counts = hair_eyes.to_numpy()
    shares = hair_eyes * np.broadcast_to(100 / counts.sum(axis=axis, keepdims=True), counts.shape)
    told = between(report(fs.CA().fit(shares), shares), "dl")
    assert "shares, not counts" in told and "χ²" not in told and "opposes" in told


def test_a_handful_of_rows_is_not_cleared_of_outliers(report, noise):
    few = noise.iloc[:7, :3].assign(a=[1e6, 0, 1, 2, 1, 0, 2])
    assert "too few rows to tell" in report(fs.PCA().fit(few), few)


def test_rows_in_another_order_are_matched_by_label_or_refused(report, spotify):
    tracks = spotify.reset_index(drop=True)
    model, shuffled = fs.PCA(supplementary="track_artist").fit(tracks), tracks.sample(frac=1, random_state=0)
    assert between(report(model, shuffled), "dl") == between(report(model, tracks), "dl")
    with pytest.raises(fs.DataError, match="do not lie where"):
        report(model, shuffled.reset_index(drop=True))

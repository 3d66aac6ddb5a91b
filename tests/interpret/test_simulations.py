"""Short runs of the simulations whose rates the manual gives."""

import runpy
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

import factoscope as fs

study, regions = (
    SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / name)))
    for name in ("simulations.py", "gaps_and_coverage.py")
)


@pytest.mark.parametrize("name", study.FITS)
@pytest.mark.parametrize("planted", [0, 3])
def test_planted_dimensions_are_found(name, planted, request):
    if "Student" in name and not planted:
        request.applymarker(pytest.mark.xfail(reason="a few heavy rows make an axis", strict=True))
    assert study.rates(partial(study.finds_dimensions, study.FITS[name], planted), 10) >= 0.8


@pytest.mark.parametrize("name", [name for name in study.GROUPS if "3.5" not in name])
def test_planted_groups_are_found(name, request):
    if "20 rows" in name:
        request.applymarker(
            pytest.mark.xfail(reason="ten rows a side are too few to show a gap", strict=True)
        )
    assert study.rates(partial(study.finds_groups, study.GROUPS[name]), 3)[1] > 0.6


@pytest.mark.parametrize("name", study.CLOUDS)
def test_one_cloud_is_seldom_called_separate(name):
    assert study.rates(partial(study.judges_cloud, study.CLOUDS[name]), 3)[0] < 0.4


def test_intervals_and_ellipses_cover_at_about_their_rate():
    trial = regions.coverage_trial(fs.PCA, regions.normal, (300, 9), population=200_000)
    assert regions.rates(trial, 25) == pytest.approx([0.95, 0.95], abs=0.055)


def test_one_ordinary_row_in_a_thousand_passes_each_cutoff():
    assert study.rates(study.flags_ordinary_rows, 25) == pytest.approx([0.001, 0.001], rel=0.4)

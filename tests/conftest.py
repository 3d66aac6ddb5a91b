import json
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

from factoscope.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[1] / "examples"


@pytest.fixture
def spotify(examples):
    return pd.read_csv(examples / "spotify.csv", index_col=0)


@pytest.fixture
def maternal(examples):
    return pd.read_csv(examples / "maternal.csv")


@pytest.fixture
def penguins(examples):
    return pd.read_csv(examples / "penguins.csv")


@pytest.fixture
def titanic(examples):
    return pd.read_csv(examples / "titanic.csv")


@pytest.fixture
def hair_eyes(examples):
    return pd.read_csv(examples / "hair_eyes.csv", index_col=0)


@pytest.fixture
def iris(examples):
    return pd.read_csv(examples / "iris.csv")


@pytest.fixture
def dune(examples):
    return pd.read_csv(examples / "dune.csv", index_col=0)


@pytest.fixture
def linnerud(examples):
    return pd.read_csv(examples / "linnerud.csv")


@pytest.fixture
def command(capsys, examples, tmp_path, monkeypatch):
    """Run the command line in a scratch folder. Names of example files stand for their paths."""
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0):
        words = [
            str(examples / word) if "/" not in str(word) and (examples / str(word)).is_file() else str(word)
            for word in words
        ]
        found = main(words)
        printed = capsys.readouterr()
        assert found == status, printed.err
        return json.loads(printed.out) if "--json" in words and not status else printed

    return run

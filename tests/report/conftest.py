import os
import shutil

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import factoscope as fs

FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=FLAGS)


@pytest.fixture
def visit(browser):
    """Opens a file. Whatever the test does, the page may log no error and ask for nothing else."""
    contexts, faults = [], []

    def open_page(path, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="session")
def tracks(examples, tmp_path_factory):
    table, path = (
        pd.read_csv(examples / "spotify.csv", index_col=0),
        tmp_path_factory.mktemp("page") / "tracks.html",
    )
    fs.write_report(fs.PCA(supplementary=["track_artist", "track_popularity"]).fit(table), table, path)
    return path

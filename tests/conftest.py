import os
from pathlib import Path

import numpy as np
import pytest

from rsaflow.datasets.download import data_folder


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
        report.longrepr = f"Skipped, which --no-skips forbids: {report.longrepr}"
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"public_data", "demo"} & set(item.fixturenames):
            item.add_marker("studies")


def pytest_configure():
    # Tests run the workflow from folders of their own.
    if os.environ.get("RSAFLOW_DATA"):
        os.environ["RSAFLOW_DATA"] = str(data_folder())


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def here(tmp_path, monkeypatch):
    (folder := tmp_path / "mes données/mon étude").mkdir(parents=True)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture(scope="session")
def public_data():
    """Finds a file or folder of the public data, or skips the test."""

    def find(name):
        path = Path(os.path.normpath(data_folder() / name))
        if not path.exists():
            pytest.skip(
                f"needs {path}. Tests never download: set RSAFLOW_DATA to a copy of the public "
                "data, which running a shipped study also fetches."
            )
        return path

    return find

import sys
from pathlib import Path

import pytest
import tiny

from chinwag.core import Registry


@pytest.fixture(scope="session")
def registry():
    return Registry()


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[2] / "examples"


@pytest.fixture
def cli(capsys):
    """Runs a command, and gives its exit status, standard output and standard error."""
    return lambda *words: (tiny.run(*words), *capsys.readouterr())


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes a module in `folder` the entry point of a package, for this test alone."""
    site, modules = tmp_path / "site", []

    def install(package, module, folder=site, source=None):
        about = site / f"{package.replace('-', '_')}-1.0.dist-info"
        about.mkdir(parents=True)
        (about / "METADATA").write_text(f"Name: {package}\nVersion: 1.0\n")
        (about / "entry_points.txt").write_text(f"[chinwag]\n{module} = {module}\n")
        if source is not None:
            (folder / f"{module}.py").write_text(source)
        for path in {site, folder}:
            monkeypatch.syspath_prepend(path)
        modules.append(module)

    yield install
    for name in [name for name in sys.modules if name.partition(".")[0] in modules]:
        del sys.modules[name]

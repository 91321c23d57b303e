"""Promises about the project as a whole."""

import subprocess
import sys
import tomllib

import pytest
import yaml

from loopbias.paths import PROJECT


def test_the_conda_environment_matches_pyproject():
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    *conda, pip = yaml.safe_load((PROJECT / "environment.yml").read_text(encoding="utf-8"))["dependencies"]
    listed = {requirement.replace("matplotlib-base", "matplotlib") for requirement in conda + pip["pip"]}
    assert listed == {*project["dependencies"], f"python{project['requires-python']},<3.14", "pip", "."}


def imported_by(code):
    script = f"import sys\ntry:\n    {code}\nfinally:\n    print(*sys.modules, file=sys.stderr)"
    return set(
        subprocess.run(
            [sys.executable, "-c", script], capture_output=True, text=True, check=True
        ).stderr.split()
    )


def test_help_needs_no_scientific_stack():
    modules = imported_by("sys.argv[1:] = ['--help']; from loopbias.cli import main; main()")
    assert "typer" in modules
    assert not modules & {"numpy", "pandas", "scipy", "numba", "matplotlib", "sklearn"}


@pytest.mark.parametrize("model", ["selection", "proxy", "privilege"])
def test_a_model_imports_no_other_and_no_plotting(model):
    ours = {f"loopbias.{name}" for name in ("selection", "proxy", "privilege", "report", "publish")}
    assert imported_by(f"import loopbias.{model}") & (ours | {"matplotlib", "plotly", "seaborn"}) == {
        f"loopbias.{model}"
    }

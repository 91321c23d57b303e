import json
import os
import signal
import time

import pandas as pd
import pytest


@pytest.fixture(scope="module")
def site(project):
    sources = project.snapshot("notebooks")
    (project.root / "p.yml").write_text("size: 2\npart/two:\n  size: 30\n  seed: 9\n")
    done = project.run("build", "--params", "p.yml", "-p", "seed", "100")
    assert (done.returncode, done.stderr) == (0, "")
    assert project.snapshot("notebooks") == sources
    return project.root / "_site"


def test_parameters_reach_the_tables_the_pages_and_the_summary(site):
    assert pd.read_csv(site / "results/small.csv").values.tolist() == [[102, "part/one"], [130, "part/two"]]
    assert pd.read_csv(site / "results/large.csv").value.tolist() == [-0.5, 2, -0.5, 30]
    assert "Total: 232" in (site / "html/notebooks/summary.html").read_text()
    assert '<span class="mi">30</span>' in (site / "html/notebooks/part/two.html").read_text()
    manifest = json.loads((site / "results/manifest.json").read_text())
    assert (manifest["seed"], manifest["parameters"]["part/two"]["size"]) == (100, 30)
    assert (site / "html/index.html").is_file()
    assert list(site.glob("html/_downloads/*/large.csv"))


@pytest.mark.parametrize(("fault", "cause"), [("error", "ZeroDivisionError"), ("death", "kernel died")])
def test_a_failed_build_names_the_cell_and_keeps_the_book(project, site, fault, cause):
    before = project.snapshot("_site")
    (project.root / "p.yml").write_text(f"part/one: {{fault: {fault}}}\npart/two: {{fault: hang}}")
    done = project.run("build", "--params", "p.yml", "--jobs", "2")
    assert done.returncode == 1
    assert "part/one, cell 5 (# The work)" in done.stderr
    assert cause in done.stderr
    assert "Traceback" not in done.stderr
    assert project.snapshot("_site") == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_build_names_the_cell_and_keeps_the_book(project, site, number):
    before, started = project.snapshot("_site"), project.root / "started"
    started.unlink(missing_ok=True)
    process = project.start("build", "-p", "fault", "hang", "--jobs", "1")
    while process.poll() is None and not (started.exists() and started.read_text()):
        time.sleep(0.1)
    process.send_signal(number)
    assert process.communicate(timeout=120)[1] == "Interrupted in part/two, cell 5 (# The work).\n"
    assert process.returncode == 130
    assert project.snapshot("_site") == before
    with pytest.raises(ProcessLookupError):
        os.kill(int(started.read_text()), 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("build -p sise 1", "Unknown parameter 'sise'. Did you mean 'size'?"),
        ("build -p size -1", "size cannot be '-1'"),
        ("build -p size 1.5", "size cannot be '1.5'"),
        ("build -p size 13", "In part/one: size cannot be 13."),
        ("build -p size", "-p size has no value"),
        ("build --params missing.yml", "Cannot read missing.yml"),
        ("build --params book/index.md", "not valid"),
        ("build --out _toc.yml", "Cannot write to the folder _toc.yml"),
        ("run part/one -p size 13", "size cannot be 13."),
        ("run part/onw", "Did you mean 'part/one'?"),
    ],
)
def test_mistakes_stop_everything_with_one_message(project, arguments, message):
    (project.root / "started").unlink(missing_ok=True)
    done = project.run(*arguments.split())
    assert done.returncode == 2
    assert message in done.stderr
    assert done.stderr.count("\n") == 1
    assert not (project.root / "started").exists()


def test_run_writes_a_self_contained_report_whatever_kernel_the_user_has(project, monkeypatch):
    spec = project.root / "jupyter/kernels/python3/kernel.json"
    spec.parent.mkdir(parents=True)
    spec.write_text(json.dumps({"argv": ["false"], "display_name": "Broken", "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(project.root / "jupyter"))
    (project.root / "p.yml").write_text("part/two: {size: 3}")
    assert project.run("run", "part/one", "-p", "size", "7", "--params", "p.yml").returncode == 0
    out = project.root / "_runs/part/one"
    page = (out / "report.html").read_text()
    assert r"\(x^2\)" in page
    assert "MathJax" in page
    assert "<script src" not in page
    assert "size: Natural = 7  # a size" in (out / "one.ipynb").read_text()
    assert pd.read_csv(out / "results/small.csv").value.tolist() == [7]


def test_list_shows_types_and_defaults(project):
    lines = [" ".join(line.split()) for line in project.run("list").stdout.splitlines()]
    assert lines[1:3] == ["part/one: A title", "seed = 0 the seed (whole number, 0 or more)"]

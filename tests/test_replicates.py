import io
import sys
import time

import pytest

from loopbias import InputError, progress
from loopbias.replicates import generator, parallel_map, worker_count


def draw(run):
    return generator(7, "test", run).random()


@pytest.mark.parametrize("processes", [False, True])
def test_workers_give_the_serial_numbers_in_order(processes):
    serial = [draw(run) for run in range(600)]
    assert list(parallel_map(draw, range(600), jobs=2, processes=processes)) == serial
    assert len(set(serial)) == 600


def test_streams_differ_by_seed_and_by_name():
    assert len({generator(*key).random() for key in [(0, "a"), (1, "a"), (0, "b"), (0, "a", 1)]}) == 4


def test_a_bad_worker_count_is_named(monkeypatch):
    monkeypatch.setenv("LOOPBIAS_JOBS", "many")
    with pytest.raises(InputError, match="LOOPBIAS_JOBS"):
        worker_count()


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_on_a_terminal_only(monkeypatch, is_terminal):
    screen = io.StringIO()
    monkeypatch.setattr(screen, "isatty", lambda: is_terminal)
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    list(parallel_map(time.sleep, [0.01] * 3, label="Sleeping"))
    assert ("Sleeping" in screen.getvalue()) == is_terminal

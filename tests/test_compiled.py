import os
import subprocess
import sys

HEADER = "from loopbias.compiled import kernel\n"


def test_a_cached_kernel_notices_a_change_to_one_that_it_calls(tmp_path):
    (tmp_path / "outer.py").write_text(
        f"{HEADER}from inner import value\n@kernel\ndef twice(): return 2 * value()"
    )

    def answer(value):
        (tmp_path / "inner.py").write_text(f"{HEADER}@kernel\ndef value(): return {value}")
        code = "from outer import twice; print(twice(), len(twice.stats.cache_hits))"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output(
            [sys.executable, "-B", "-c", code], cwd=tmp_path, env=environment
        ).split()

    assert [answer(1), answer(1), answer(5)] == [[b"2", b"0"], [b"2", b"1"], [b"10", b"0"]]


def test_kernels_work_when_no_cache_can_be_written(tmp_path):
    # A file where a folder should be stops every user, root included.
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    (tmp_path / "only.py").write_text(f"{HEADER}@kernel\ndef value(): return 3")
    environment = os.environ | dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"], str(blocked))
    code = "from only import value; print(value(), value.stats.cache_path)"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment)
    assert printed.split() == [b"3", b"None"]

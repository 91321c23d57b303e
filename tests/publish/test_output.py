import pytest

from loopbias import InputError
from loopbias.publish.output import output_folder


def write(out, *names):
    with output_folder(out, "build", ["html"]) as staged:
        (staged / "html").mkdir()
        for name in names:
            (staged / "html" / name).write_text("ours")


def test_stale_files_go_and_the_users_stay(tmp_path):
    write(tmp_path, "old", "kept")
    (tmp_path / "html" / "CNAME").write_text("theirs")
    write(tmp_path, "kept", "new")
    files = {path.name: path.read_text() for path in (tmp_path / "html").iterdir()}
    assert files == {"CNAME": "theirs", "kept": "ours", "new": "ours"}
    with pytest.raises(InputError, match="CNAME exists"):
        write(tmp_path, "CNAME")
    assert (tmp_path / "html" / "CNAME").read_text() == "theirs"


def test_a_users_folder_is_refused_before_the_work(tmp_path):
    (tmp_path / "html").mkdir()
    with pytest.raises(InputError, match="did not write it"), output_folder(tmp_path, "build", ["html"]):
        pytest.fail("the work started")


def test_failed_work_leaves_no_folder(tmp_path):
    with pytest.raises(ZeroDivisionError), output_folder(tmp_path / "new", "build", ["html"]):
        raise ZeroDivisionError
    assert not list(tmp_path.iterdir())

"""Writing to a user's folder: all or nothing, and never over a file that loopbias did not write."""

import shutil
import signal
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from loopbias.errors import InputError


def _files(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def _refuse_strangers(out: Path, names: Iterable[str], ours: set[str], command: str) -> None:
    folders = {parent.as_posix() for name in ours for parent in Path(name).parents}
    for name in names:
        if (out / name).exists() and name not in ours and name not in folders:
            raise InputError(
                f"{out / name} exists, and `loopbias {command}` did not write it. Move it, or choose "
                "another --out."
            )


@contextmanager
def _uninterrupted() -> Iterator[None]:
    numbers = [signal.SIGINT, signal.SIGTERM] if threading.current_thread() is threading.main_thread() else []
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


@contextmanager
def output_folder(out: Path, command: str, names: Iterable[str]) -> Iterator[Path]:
    """Yield an empty folder whose files replace `command`'s earlier ones in `out`, on success only.

    `names` are the files and folders that will be written at its top, so that a clash with a
    user's file is found before the work starts.
    """
    record = out / f".loopbias-{command}"
    try:
        recorded = record.read_text(encoding="utf-8").splitlines() if record.is_file() else []
        ours = {name for name in recorded if (out / name).resolve().is_relative_to(out.resolve())}
        _refuse_strangers(out, names, ours, command)
        is_new = not out.exists()
        out.mkdir(parents=True, exist_ok=True)
        staged = Path(tempfile.mkdtemp(prefix=".staging-", dir=out)).resolve()
    except OSError as error:
        raise InputError(
            f"Cannot write to the folder {out}: {error.strerror}. Choose another --out."
        ) from None
    try:
        yield staged
        written = _files(staged)
        _refuse_strangers(out, written, ours, command)
        with _uninterrupted():
            for name in ours.difference(written):
                (out / name).unlink(missing_ok=True)
            record.write_text("\n".join(written), encoding="utf-8")
            for name in written:
                (out / name).parent.mkdir(parents=True, exist_ok=True)
                (staged / name).replace(out / name)
    finally:
        shutil.rmtree(staged)
        if is_new:
            with suppress(OSError):
                out.rmdir()  # Succeeds only if the work failed and left it empty.

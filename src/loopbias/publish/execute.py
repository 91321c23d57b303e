"""Running notebooks through papermill, several at a time."""

import logging
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import nbformat

from loopbias.errors import InputError, NotebookError
from loopbias.paths import NOTEBOOKS
from loopbias.progress import progress_bar
from loopbias.publish.parameters import Values, read_notebook, tagged, with_values
from loopbias.replicates import worker_count

# Every failure is raised with its place, so the kernel client's own account of it is noise.
logging.getLogger("papermill").addHandler(logging.NullHandler())


class _Run:
    """One notebook's execution, which another thread can locate and stop."""

    def __init__(self, name: str, values: Values, environment: dict[str, str]) -> None:
        self.name, self.values, self.environment = name, values, environment
        self.notebook = read_notebook(name)
        self.cell_number = 0
        self.running = False
        self._stopped = threading.Event()
        self._manager: Any = None

    @property
    def place(self) -> str:
        first_line = self.notebook.cells[max(self.cell_number, 1) - 1].source.partition("\n")[0]
        return f"{self.name}, cell {max(self.cell_number, 1)} ({first_line[:60]})"

    def stop(self) -> None:
        self._stopped.set()
        if process := getattr(getattr(self._manager, "provisioner", None), "process", None):
            process.kill()

    def _kernel_manager(self) -> type:
        """Return a manager that starts this Python, whatever ``python3`` kernel the user has."""
        from jupyter_client.kernelspec import KernelSpec
        from jupyter_client.manager import AsyncKernelManager

        launch = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        quiet = ["--HistoryManager.enabled=False", "--log-level=ERROR"]
        spec = KernelSpec(argv=launch + quiet, language="python", env=self.environment)

        def kernel_spec(manager: Any) -> KernelSpec:
            self._manager = manager
            return spec

        return type("ThisPython", (AsyncKernelManager,), {"kernel_spec": property(kernel_spec)})

    def execute(self, target: Path, advance: Callable[[], None]) -> None:
        import papermill
        from nbclient.exceptions import DeadKernelError

        def on_cell_start(cell: Any, cell_index: int) -> None:
            if self._stopped.is_set():
                raise DeadKernelError("stopped")
            if "injected-parameters" not in cell.metadata.get("tags", []):
                self.cell_number += 1
                advance()

        self.running = True
        try:
            executed = papermill.execute_notebook(
                str(NOTEBOOKS / f"{self.name}.ipynb"),
                None,
                parameters=self.values,
                progress_bar=False,
                kernel_manager_class=self._kernel_manager(),
                on_cell_start=on_cell_start,
                shutdown_kernel="immediate",
            )
        except papermill.PapermillExecutionError as error:
            if error.ename == "InputError":
                raise InputError(f"In {self.place}: {error.evalue}") from None
            raise NotebookError(f"{self.place} failed with {error.ename}: {error.evalue}") from None
        except DeadKernelError:
            raise NotebookError(
                f"{self.place} failed: its kernel died, perhaps for want of memory."
            ) from None
        finally:
            self.running = False
        self._write(executed, target)

    def _write(self, executed: Any, target: Path) -> None:
        """Write the source notebook with the new outputs, and without papermill's timings."""
        injected = tagged(executed, "injected-parameters")
        ran = [cell for cell in executed.cells if cell.cell_type == "code" and cell not in injected]
        code = [cell for cell in self.notebook.cells if cell.cell_type == "code"]
        for count, (cell, result) in enumerate(zip(code, ran, strict=True), start=1):
            cell.outputs, cell.execution_count = result.outputs, count
        for cell in tagged(self.notebook, "parameters") if self.values else []:
            cell.source = with_values(cell.source, self.values)
        target.parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(self.notebook, target)


def _waves(runs: list[_Run]) -> list[list[_Run]]:
    """Put each summary notebook after those that it reads, with the whole book's summary last."""
    summaries = [run for run in runs if any("report.recall(" in cell.source for cell in run.notebook.cells)]
    # Late chapters are the slow ones, and starting them first keeps every worker busy.
    chapters = [run for run in reversed(runs) if run not in summaries]
    return [chapters, *([run] for run in sorted(summaries, key=lambda run: "/" not in run.name))]


def execute(
    plan: dict[str, Values],
    folder: Path,
    *,
    tables: Path | None = None,
    siblings: Path = NOTEBOOKS,
    jobs: int | None = None,
) -> None:
    """Run each notebook of `plan` with its values, and write it to ``folder/NAME.ipynb``.

    Large tables go to ``tables/NAME/``, and summary notebooks read the notebooks in `siblings`.
    The first failure, or an interruption, stops them all and names the notebook and the cell.
    """
    workers = worker_count(jobs)
    runs = []
    for name, values in plan.items():
        environment = {
            "LOOPBIAS_NOTEBOOKS": str(siblings),
            "LOOPBIAS_JOBS": str(workers),
            "OMP_NUM_THREADS": "1",
        }
        if tables:
            (tables / name).mkdir(parents=True)
            environment["LOOPBIAS_RESULTS"] = str(tables / name)
        runs.append(_Run(name, values, environment))
    n_cells = sum(len(run.notebook.cells) for run in runs)
    with progress_bar("Running cells", n_cells) as advance, ThreadPoolExecutor(workers) as pool:
        try:
            for wave in _waves(runs):
                started = [pool.submit(run.execute, folder / f"{run.name}.ipynb", advance) for run in wave]
                for finished in as_completed(started):
                    finished.result()
        except KeyboardInterrupt:
            raise KeyboardInterrupt("; ".join(run.place for run in runs if run.running)) from None
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for run in runs:
                run.stop()

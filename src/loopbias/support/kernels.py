"""Jupyter kernels that start before they are needed, and run one notebook after another."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import KernelManager

from loopbias.errors import NotebookError

_LAUNCH = (
    "from loopbias.support.startup import hurry; hurry(); "
    "from ipykernel.kernelapp import launch_new_instance; launch_new_instance()"
)
_OPTIONS = [
    "--HistoryManager.enabled=False",
    "--log-level=ERROR",
    # Every chapter needs these, so they load while the command is still checking its parameters.
    "--IPKernelApp.exec_lines=import gc, loopbias.report, loopbias.compiled; gc.freeze()",
]
_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    # glibc otherwise hands back, and faults in again, each temporary array.
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
}


class Kernel(KernelManager):
    """A kernel of this Python, whatever ``python3`` kernel the user has."""

    def __init__(self, log: IO[bytes]) -> None:
        # nbclient notices a kernel's death only through an asynchronous client.
        super().__init__(client_class="jupyter_client.asynchronous.AsyncKernelClient")
        self.log_file = log
        self._client: Any = None

    @property
    def kernel_spec(self) -> KernelSpec:
        """How to start it."""
        launch = [sys.executable, "-P", "-c", _LAUNCH, "-f", "{connection_file}", *_OPTIONS]
        return KernelSpec(argv=launch, language="python", env=_ENVIRONMENT)

    def client(self, **options: Any) -> Any:
        """Return a client for the next notebook, to `disconnect` when that ends."""
        self._client = super().client(**options)
        return self._client

    def disconnect(self) -> None:
        """Close the last client, which nbclient leaves open when the kernel is not its own."""
        if self._client:
            self._client.stop_channels()

    def kill(self) -> None:
        """End the process, from any thread."""
        if process := getattr(self.provisioner, "process", None):
            process.kill()
            process.wait()

    def failure(self, error: Exception) -> NotebookError:
        """Return the error for a kernel that did not start, with its last words."""
        self.log_file.seek(0)
        cause = [str(error), *self.log_file.read().decode(errors="replace").strip().splitlines()][-1]
        return NotebookError(f"The Python kernel did not start: {cause}")


def clean_slate(environment: dict[str, str]) -> str:
    """Return code that forgets the last notebook's variables, and sets the next one's `environment`."""
    return f"get_ipython().reset()\n__import__('os').environ.update({environment!r})"


@contextmanager
def started(count: int) -> Iterator[list[Kernel]]:
    """Start `count` kernels, without waiting for them, and kill them afterwards."""
    with ExitStack() as ending:
        kernels = [Kernel(ending.enter_context(tempfile.TemporaryFile())) for _ in range(count)]
        for kernel in kernels:
            ending.callback(kernel.cleanup_resources)
            ending.callback(kernel.kill)
            try:
                kernel.start_kernel(stderr=kernel.log_file)
            except OSError as error:
                raise kernel.failure(error) from None
        yield kernels

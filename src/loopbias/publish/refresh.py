"""``python -m loopbias.publish.refresh [NOTEBOOK]...`` rewrites the outputs that nbval checks."""

import sys

from loopbias.contents import notebook_names
from loopbias.errors import InputError, NotebookError
from loopbias.paths import NOTEBOOKS
from loopbias.publish.execute import execute

if __name__ == "__main__":
    try:
        execute({name: {} for name in sys.argv[1:] or notebook_names()}, NOTEBOOKS)
    except (InputError, NotebookError) as error:
        sys.exit(str(error))

"""Reading a user's YAML file."""

from pathlib import Path
from typing import Any

import yaml

from loopbias.errors import InputError

MAX_BYTES = 1_000_000


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        # PyYAML would keep the last of two equal keys and say nothing.
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_mapping(path: Path) -> dict[str, Any]:
    """Return the ``NAME: VALUE`` entries of a YAML file."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_BYTES:,} bytes for a YAML file.")
        with path.open("rb") as file:
            entries = yaml.load(file, _Loader)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid UTF-8 YAML: {' '.join(str(error).split())}.") from None
    if not isinstance(entries, dict | None):
        raise InputError(f"{path} must hold lines of the form NAME: VALUE.")
    return {str(name): value for name, value in (entries or {}).items()}

"""Reading a notebook's parameters cell, and checking values against it before anything runs."""

import ast
import typing
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import nbformat
import yaml

from loopbias import settings
from loopbias.contents import notebook_names
from loopbias.errors import InputError, unknown
from loopbias.paths import NOTEBOOKS

Values = dict[str, Any]

_ANNOTATIONS = {"Literal": typing.Literal, **{name: getattr(settings, name) for name in settings.__all__}}


class Parameter(NamedTuple):
    """One line of a parameters cell."""

    annotation: Any
    default: Any
    meaning: str


def read_notebook(name: str) -> Any:
    """Return the source notebook called `name`, such as ``selection/movielens``."""
    if name not in (names := notebook_names()):
        raise unknown("notebook", name, names)
    return nbformat.read(NOTEBOOKS / f"{name}.ipynb", as_version=4)


def tagged(notebook: Any, tag: str) -> list[Any]:
    """Return the cells that carry `tag`."""
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]


def _assignments(source: str) -> list[tuple[str, Any, str]]:
    """Return each parameter's name, syntax node and comment."""
    lines = source.encode().splitlines()
    statements: list[Any] = ast.parse(source).body
    for node in statements:
        if not isinstance(node, ast.AnnAssign):
            raise InputError(f"In a parameters cell, write name: Type = default, not {ast.unparse(node)!r}.")
    return [
        (node.target.id, node, lines[node.end_lineno - 1][node.end_col_offset :].decode().strip(" #"))
        for node in statements
    ]


def declared(name: str) -> dict[str, Parameter]:
    """Return the parameters of a notebook, by name."""
    return {
        key: Parameter(
            eval(ast.unparse(node.annotation), dict(_ANNOTATIONS)), ast.literal_eval(node.value), why
        )
        for cell in tagged(read_notebook(name), "parameters")
        for key, node, why in _assignments(cell.source)
    }


def with_values(source: str, values: Values) -> str:
    """Return a parameters cell that shows `values` in place of the defaults."""
    return "\n".join(
        f"{key}: {ast.unparse(node.annotation)} = {values.get(key, ast.literal_eval(node.value))!r}  # {why}"
        for key, node, why in _assignments(source)
    )


def describe(annotation: Any) -> str:
    """Return an annotation in words, such as "number, 0 to 1"."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        return arguments[1].description or describe(arguments[0])
    if origin is typing.Literal:
        return " or ".join(map(str, arguments))
    if origin is list:
        return f"list of: {describe(arguments[0])}"
    if arguments:
        return "; or ".join(map(describe, arguments))
    return {bool: "true or false", str: "text", type(None): "null"}.get(annotation, annotation.__name__)


def convert(name: str, value: Any, annotation: Any) -> Any:
    """Return `value`, which may be text from a command line, as the declared type."""
    options = (annotation, *typing.get_args(annotation))
    if isinstance(value, str):
        if type(None) in options and value.lower() in ("null", "none", "~", ""):
            return None
        if any(typing.get_origin(option) is list for option in options):
            with suppress(yaml.YAMLError):
                value = yaml.load(f"[{value.strip().removeprefix('[').removesuffix(']')}]", yaml.BaseLoader)
    if value == []:
        raise InputError(f"{name} cannot be empty: give at least one value.")
    return settings.checked(name, value, annotation)


def _try_settings(name: str, values: Values) -> None:
    """Run a notebook's opening cells, whose settings objects refuse impossible combinations."""
    notebook = read_notebook(name)
    namespace: Values = {}
    for last in tagged(notebook, "settings"):
        for cell in notebook.cells[: notebook.cells.index(last) + 1]:
            if cell.cell_type == "code":
                try:
                    exec(cell.source, namespace)
                except InputError as error:
                    raise InputError(f"In {name}: {error}") from None
                namespace.update(values)


def resolve(names: list[str], given: Mapping[str, Any]) -> dict[str, Values]:
    """Return the checked values for each of the notebooks `names`.

    A plain entry of `given` goes to every notebook that declares it. An entry named after a
    notebook holds values for that notebook alone, and wins over a plain one.
    """
    parameters = {name: declared(name) for name in names}
    known = {key for declarations in parameters.values() for key in declarations}
    notebooks = notebook_names()
    for key, value in given.items():
        if key in notebooks and not isinstance(value, Mapping):
            raise InputError(f"Under {key}, list its parameters as NAME: VALUE, not {value!r}.")
        if key not in known and key not in notebooks:
            kind, choices = ("notebook", notebooks) if isinstance(value, Mapping) else ("parameter", known)
            raise unknown(kind, key, choices)
    plan = {}
    for name, declarations in parameters.items():
        values = {key: value for key, value in given.items() if key in declarations} | dict(
            given.get(name, {})
        )
        for key in values.keys() - declarations.keys():
            raise unknown(f"parameter of {name}", key, declarations)
        plan[name] = {key: convert(key, value, declarations[key].annotation) for key, value in values.items()}
    for name, values in plan.items():
        # A notebook on its own starts with those same cells.
        if len(plan) > 1 and values.keys() - {"seed"}:
            _try_settings(name, values)
    return plan

"""The libraries of the `evaluate` extra."""

from importlib import import_module
from typing import Any

from fastsum._util.errors import InputError


def load(module: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"this needs {error.name}, from the evaluate extra: run pip install '.[evaluate]' in fastsum's folder, "
            "or pip install 'fastsum-tweets[evaluate] @ git+URL' with its repository's URL"
        ) from None

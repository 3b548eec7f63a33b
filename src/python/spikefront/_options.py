"""The keywords of the commands, which the library's table of options declares."""

import inspect
import json
import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np

from . import _core
from ._arguments import numbers

P = ParamSpec("P")
T = TypeVar("T")


def takes_options(
    *, like: str = "", without: tuple[str, ...] = ()
) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Puts a command's options, by default its namesake's, in place of a function's `**options`."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        *parameters, _ = inspect.signature(function).parameters.values()
        own = {parameter.name for parameter in parameters}.union(without)
        doc = inspect.cleandoc(function.__doc__ or "") + "\n\nOptions:"
        for name, default, is_required, text in _core.keywords_of(like or function.__name__):
            if name not in own:
                usual = inspect.Parameter.empty if is_required else json.loads(default)
                kind = inspect.Parameter.KEYWORD_ONLY
                parameters.append(inspect.Parameter(name, kind, default=usual))
                doc += f"\n    {name}: {' '.join(text.split())}."
        signature = inspect.signature(function).replace(parameters=parameters)

        @wraps(function)
        def checked(*arguments: P.args, **keywords: P.kwargs) -> T:
            signature.bind(*arguments, **keywords)
            return function(*arguments, **keywords)

        checked.__doc__ = doc
        checked.__signature__ = signature  # type: ignore[attr-defined]
        return checked

    return decorate


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def settled(options: dict[str, Any], scratch: Path) -> dict[str, Any]:
    """Those that are given, as numbers, lists of them, or the bytes of a word or a path."""
    given = {name: value for name, value in options.items() if value is not None}
    if "dtype" in given:
        given["dtype"] = str(np.dtype(given["dtype"]))
    if not is_path(noise := given.get("noise", "")):
        given["noise"] = scratch / "noise.npy"
        np.save(given["noise"], numbers("noise", noise))
    if not is_path(exclude := given.get("exclude", "")):
        rows = numbers("exclude", exclude)
        if rows.size > 0 and (rows.ndim != 2 or rows.shape[1] != 2):
            raise ValueError(f"exclude has the shape {rows.shape}, but needs rows of (start, stop)")
        np.savetxt(
            scratch / "exclude.csv", rows, "%.17g", ",", header="start (s),stop (s)", comments=""
        )
        given["exclude"] = scratch / "exclude.csv" if rows.size > 0 else ""
    for name, value in given.items():
        kinds = (
            "iuf" if name in ("bad", "keep", "channels") else "biuf"
        )  # A mask is no list of columns.
        if not is_path(value) and np.asarray(value).dtype.kind not in kinds:
            raise TypeError(f"{name} is {np.asarray(value).dtype}, which it cannot be")
        given[name] = os.fsencode(value) if is_path(value) else np.asarray(value).tolist()
    return given

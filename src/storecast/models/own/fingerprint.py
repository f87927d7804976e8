"""A hash of a model and of the users' code that it reaches, so that a change to either refits.

Their code is hashed as it stands in memory, since a class in a notebook has no file. Libraries go by their files.
"""

import dis
import hashlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from pydantic import BaseModel

_INSTALLED = {"site-packages", "dist-packages"}
_HASHED_ELSEWHERE = {"storecast", *sys.stdlib_module_names}


def fingerprint(value: object) -> str:
    """The same in every process, and unmoved by line numbers or by anything in a notebook that it does not use."""
    digest, seen, waiting = hashlib.sha256(), dict[int, tuple[int, object]](), [value]
    while waiting:
        item = waiting.pop()
        if item is None or isinstance(item, str | bytes | int | float | complex):
            digest.update(hashlib.sha256(item).digest() if isinstance(item, bytes) else repr(item).encode())
        elif id(item) in seen:
            digest.update(b"again %d" % seen[id(item)][0])
        else:
            if not isinstance(item, tuple | frozenset):  # Whether equal ones are shared is an accident.
                seen[id(item)] = len(seen), item
            parts = list(_parts(item))
            digest.update(f"<{type(item).__name__} {len(parts)}>".encode())
            waiting += parts
    return digest.hexdigest()[:32]


def _parts(item: Any) -> Iterator[object]:
    if type(item) in (list, tuple):
        yield from item
    elif type(item) is dict:
        yield from item.items()
    elif isinstance(item, set | frozenset):
        yield from sorted(item, key=repr)
    elif isinstance(item, np.ndarray):
        yield from (str(item.dtype), item.shape, item.tolist() if item.dtype.hasobject else item.tobytes())
    elif isinstance(item, BaseModel):
        yield from (type(item), vars(item), item.__pydantic_private__, item.__pydantic_extra__)
    elif isinstance(item, ModuleType):
        yield from (item.__name__, _files(item.__name__.partition(".")[0]))
    elif isinstance(item, type | FunctionType):
        yield from (item.__qualname__, sys.modules.get(item.__module__))
        if _is_users(item.__module__):
            yield from _class(item) if isinstance(item, type) else _function(item)
    elif isinstance(item, CodeType):
        yield from (item.co_code, item.co_consts, item.co_names, item.co_varnames, item.co_exceptiontable)
    elif isinstance(item, property | cached_property):
        yield item.fget if isinstance(item, property) else item.func
    elif callable(wrapped := getattr(item, "__wrapped__", None)):
        yield wrapped
    else:
        yield type(item)
        with suppress(Exception):  # A lock or a connection has no state that could be told.
            state = item.__reduce_ex__(4)
            for part in [state] if isinstance(state, str) else state:
                yield list(part) if isinstance(part, Iterator) else part


def _class(cls: type) -> Iterator[object]:
    yield cls.__bases__
    for name, member in vars(cls).items():
        # Python and pydantic keep line numbers and caches under special names.
        if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_")):
            yield name, member


def _function(function: FunctionType) -> Iterator[object]:
    yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
    reached: list[object] = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # It is empty.
            reached.append(cell.cell_contents)
    steps = list(_steps(function.__code__))
    for step in steps:
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            reached.append(function.__globals__.get(step.argval))
        elif step.opname == "IMPORT_NAME" and step.argval:
            with suppress(ImportError):  # A relative import is among its package's files.
                reached.append(import_module(step.argval))
    names = sorted({step.argval for step in steps if step.opcode in dis.hasname})
    for each in reached:
        if isinstance(each, ModuleType) and _is_users(each.__name__):
            reached += [
                x for name in names if (x := vars(each).get(name)) is not None and not _among(x, reached)
            ]
    yield from reached


def _among(value: object, values: list[object]) -> bool:
    return any(value is each for each in values)


def _steps(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _steps(constant)


def _is_users(module: str | None) -> bool:
    top = str(module).partition(".")[0]
    file = getattr(sys.modules.get(str(module)), "__file__", None) or ""
    return top == "__main__" or not (top in _HASHED_ELSEWHERE or _INSTALLED & set(Path(file).parts))


@cache
def _files(package: str) -> str:
    """Of the Python files of a top-level package or module."""
    if package == "__main__" or package in _HASHED_ELSEWHERE:
        return ""
    module, digest = sys.modules.get(package), hashlib.sha256()
    files = [
        file for folder in getattr(module, "__path__", ()) for file in sorted(Path(folder).rglob("*.py"))
    ]
    for file in files or [Path(getattr(module, "__file__", None) or "")]:
        if file.is_file():
            digest.update(file.read_bytes())
    return digest.hexdigest()

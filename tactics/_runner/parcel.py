"""A chunk on its way to another process, with its plugins' code inside. It is never stored."""

import contextlib
import io
import marshal
import pickle
import site
import sys
import sysconfig
import threading
from collections.abc import Iterator
from dataclasses import fields
from functools import lru_cache
from types import CodeType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import cloudpickle

from tactics._core.errors import TacticsError
from tactics._runner.job import Chunk, Job
from tactics._scenario.scenario import Scenario

_packed: WeakKeyDictionary[Job, bytes] = WeakKeyDictionary()
_packing = threading.Lock()


class CannotTravelError(TacticsError):
    """Something in a plugin, such as a lock or an open file, exists in one process only."""


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: object) -> Any:
        if isinstance(value, CodeType):  # Whole, with the file name that an error must give.
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, Scenario):
            return Scenario, value.parts
        return super().reducer_override(value)

    @classmethod
    def dumps(cls, value: object) -> bytes:
        cls(file := io.BytesIO()).dump(value)
        return file.getvalue()


def pack(chunk: Chunk) -> bytes:
    with _packing:
        if chunk.job not in _packed:
            _packed[chunk.job] = _pack_job(chunk.job)
    rest = [getattr(chunk, each.name) for each in fields(chunk)[1:]]
    return pickle.dumps((_packed[chunk.job], rest))


def unpack(parcel: bytes) -> Chunk:
    job, rest = pickle.loads(parcel)
    return Chunk(_unpack_job(job), *rest)


def _pack_job(job: Job) -> bytes:
    try:
        with contextlib.suppress(Exception), _sending_own_modules():
            return _Packer.dumps(job)
        return _Packer.dumps(job)  # The worker may be able to import them instead.
    except Exception as error:  # Pickling fails with many classes of error.
        raise CannotTravelError(f"A plugin cannot be sent to a worker ({error}).") from error


@lru_cache(maxsize=8)  # The same objects for each chunk of a job, so that its kernel is kept.
def _unpack_job(packed: bytes) -> Job:
    try:
        job: Job = pickle.loads(packed)
    except Exception as error:
        raise CannotTravelError(f"A worker cannot load a plugin ({error}).") from error
    return job


@contextlib.contextmanager
def _sending_own_modules() -> Iterator[None]:
    """Code that is not installed, such as a plugin's or a script's helpers, travels whole."""
    theirs = cloudpickle.list_registry_pickle_by_value()
    installed = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
    own = [
        module
        for name, module in sys.modules.copy().items()
        if type(module) is ModuleType
        and name == module.__name__
        and name not in theirs
        and name.partition(".")[0] not in ("tactics", *sys.stdlib_module_names)
        and (file := str(vars(module).get("__file__"))).endswith(".py")
        and not file.startswith(installed)
    ]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)

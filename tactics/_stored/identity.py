"""What makes two jobs the same, and two plugins: the same settings and the same code."""

import hashlib
import os
import sys
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from pydantic import BaseModel

from tactics._core.code import fingerprint
from tactics._core.dice import DICE_VERSION
from tactics._core.registry import is_built_in
from tactics._runner.job import Job
from tactics._scenario import keys, plugins
from tactics._scenario.scenario import Scenario


class Identities:
    """Code is hashed when first seen, before a policy has had time to change its own globals."""

    def __init__(self) -> None:
        self.plugins: dict[str, str] = {}
        """A hash of each plugin met so far: of its file if it has one, else of its code."""
        self._code: dict[object, str] = {}

    def job(self, job: Job, seed: int) -> str:
        return fingerprint(DICE_VERSION, seed, [self.scenario(each) for each in job.seatings])

    def scenario(self, scenario: Scenario) -> str:
        measures = [(each.name, each.bin_width) for each in scenario.measures]
        game = self._plain(type(scenario.game), scenario.game.name)
        return fingerprint(game, self._plain(scenario.setup), measures)

    def _plain(self, value: Any, name: str = "") -> Any:
        if isinstance(value, FunctionType | type):
            return self._hash(value, name)
        if isinstance(value, BaseModel):
            return self._plain(dict(value))
        if is_dataclass(value):
            parts = {each.name: getattr(value, each.name) for each in fields(value)}
            return {k: self._plain(v, parts.get("name", name)) for k, v in parts.items()}
        if isinstance(value, Mapping):
            return {key: self._plain(item) for key, item in value.items()}
        return list(map(self._plain, value)) if isinstance(value, list | tuple) else value

    def _hash(self, code: Any, name: str) -> str:
        if _fixed(code):
            return str(code.__qualname__)
        if code not in self._code:
            files = _files_of(code)
            self._code[code] = fingerprint(code, list(files.values()), fixed=_fixed)
            if not is_built_in(code.__module__):
                self.plugins = (files or {name: self._code[code]}) | self.plugins
        return self._code[code]


def _fixed(code: Any) -> bool:
    """Our own code, for which the dice version speaks on any Python, and pydantic's."""
    if isinstance(code, ModuleType):
        return False
    module = code.__module__ or ""
    file = getattr(getattr(code, "__code__", None), "co_filename", "")
    made_at_run_time = "<locals>" in code.__qualname__ or file.startswith("<")
    return (is_built_in(module) and not made_at_run_time) or module.startswith("pydantic")


def _files_of(code: Any) -> dict[str, str]:
    """The hashes of the plugin file that defined some code, and of the helpers beside it."""
    for plugin in plugins.loaded.values():
        if code.__module__ in plugin.modules:
            found = {os.path.normpath(plugin.path): plugin.digest}
            for module in filter(None, map(sys.modules.get, plugin.modules[1:])):
                if (file := Path(str(module.__file__))).is_file():
                    shown = os.path.normpath(Path(plugin.path).with_name(file.name))
                    found[shown] = hashlib.sha256(file.read_bytes()).hexdigest()
            return found
    return {}


def differences(old: str, new: str) -> list[str]:
    """How one scenario's TOML differs from another's, key by key."""
    was, now = (dict(_flat(tomllib.loads(text))) for text in (old, new))
    return [
        f"{key} was {was.get(key, 'not set')} and is now {now.get(key, 'not set')}"
        for key in was | now
        if was.get(key) != now.get(key) and key != "title"
    ]


def _flat(table: Mapping[str, Any], stem: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, Mapping) and key != "army":
            yield from _flat(value, f"{stem}{key}.")
        else:
            yield f"{stem}{key}", value if isinstance(value, str) else keys.as_typed(value)

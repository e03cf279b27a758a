"""The runner's side of a stored run: it recalls tallies, and saves new ones every second."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from tactics._core.errors import notices
from tactics._runner.job import Chunk, Done, Job, Played
from tactics._runner.tally import Tally, battles_in
from tactics._scenario.keys import as_typed
from tactics._stored import disk, journal
from tactics._stored.identity import Identities
from tactics._stored.journal import Entry, Journal

if TYPE_CHECKING:
    from tactics._stored.battles import BattleFiles

_SAVE_SECONDS = 1.0


def entry_of(job: Job, tally: Tally, key: str = "", whole: bool = False) -> Entry:
    origin = job.seatings[0].origin
    changes = {name: as_typed(value) for name, value in origin.changes}
    return Entry(key, origin.source, changes, job.battles, whole, tally)


class FolderLedger:
    """`check` is called once new jobs are known, and `begin` before anything is written."""

    def __init__(
        self, path: Path, per_battle: bool, check: Callable[[], None], begin: Callable[[], None]
    ) -> None:
        self.path, self.identities, self._check, self._begin = path, Identities(), check, begin
        self._journal = Journal(path)
        self._battles: BattleFiles | None = None
        if per_battle:
            from tactics._stored import battles  # PyArrow is slow to import.

            self._battles = battles.BattleFiles(path)
        self._keys: WeakKeyDictionary[Job, str] = WeakKeyDictionary()
        self._counted: dict[str, int] = {}  # For each job met: the battles that the answer uses.
        self._inherited = bool(self._journal)
        self._due = time.monotonic() + _SAVE_SECONDS
        if self._journal.damaged:
            notices.warning(f"{path / journal.NAME} is damaged: what it lost is played again.")

    @property
    def per_battle(self) -> bool:
        return self._battles is not None

    def admit(self, jobs: Sequence[Job], seed: int) -> None:
        for job in jobs:
            self._keys[job] = key = self.identities.job(job, seed)
            self._counted.setdefault(key, 0)
        self._check()

    def recall(self, job: Job, most: int) -> Tally:
        key = self._keys[job]
        with disk.writing(self.path):
            most = min(most, self._battles.stored(key)) if self._battles else most
        tally = self._journal.recall(key, most)
        if battles_in(tally) and self._inherited:
            notices.info(f"Using the battles already stored in {self.path}.")
            self._inherited = False
        return tally

    def note(self, chunk: Chunk, played: Played, tally: Tally, whole: bool) -> None:
        key = self._keys[chunk.job]
        if self._battles and played.rows:
            self._battles.add(key, chunk, played.rows)
        self._journal.add(entry_of(chunk.job, tally, key, whole))

    def save(self, at_once: bool = False) -> None:
        due = at_once or time.monotonic() > self._due or (self._battles and self._battles.full)
        if due and self._journal.unsaved:
            with disk.writing(self.path):
                self._begin()
                if self._battles:  # First, since a tally is of no use without its rows.
                    self._battles.save()
                self._journal.save()
            self._due = time.monotonic() + _SAVE_SECONDS

    def count(self, results: Sequence[Done]) -> None:
        for done in results:
            key = self._keys[done.job]
            self._counted[key] = max(self._counted[key], done.battles)

    def forget_others(self) -> None:
        """Let go of the tallies of jobs that this run has not met."""
        self._journal.keep_only(self._counted)

    def finish(self) -> None:
        self._journal.save(tidy=True)
        if self._battles:
            self._battles.keep_only(self._counted)

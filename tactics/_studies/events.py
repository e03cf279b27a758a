"""Events that a player saw, such as "attacker_survivors<=5", and their chances."""

import math
import operator
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tactics._core.errors import InputError
from tactics._core.fight import OUTCOMES
from tactics._core.names import quoted, unknown
from tactics._core.settings import tidy_key
from tactics._scenario.scenario import Scenario

if TYPE_CHECKING:
    from tactics._studies.odds import Odds

_SIGNS = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "=": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}


@dataclass(frozen=True)
class Event:
    """An outcome, or with a sign, a bound on a measure."""

    name: str
    sign: str = ""
    bound: float = 0.0

    @property
    def text(self) -> str:
        return f"{self.name} {self.sign} {self.bound:g}" if self.sign else self.name

    def chance(self, odds: "Odds", happens: bool = True) -> float:
        if not self.sign:
            return math.fsum(
                p for name, p in odds.outcomes.items() if (name == self.name) == happens
            )
        summary = odds.measures.get(self.name)
        if not summary or not summary.distribution:
            raise InputError(f"only the mean of {self.name} is known exactly. Use `tactics run`.")
        holds = _SIGNS[self.sign]
        return min(
            1.0, math.fsum(p for x, p in summary.distribution if holds(x, self.bound) == happens)
        )


def read_event(text: str, scenario: Scenario) -> Event:
    if (name := tidy_key(text)) in OUTCOMES:
        return Event(name)
    plain = text.replace("≤", "<=").replace("≥", ">=").strip()
    parts = re.fullmatch(
        rf"([^<>=!]+)({'|'.join(_SIGNS)})\s*([-+]?\d{{1,15}}(?:\.\d{{1,15}})?)\s*%?", plain
    )
    if not parts:
        raise InputError(
            f"cannot read the event {quoted(text)}. Write a measure, a sign and a number, as in"
            f' "attacker_survivors<=5", or one of {", ".join(OUTCOMES)}.'
        )
    known = [measure.name for measure in scenario.measures]
    if (name := tidy_key(parts[1])) not in known:
        raise InputError(unknown("measure", name, known))
    return Event(name, parts[2], float(parts[3]))

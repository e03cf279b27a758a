"""What a scene is drawn from."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tactics._scenario.scenario import Scenario


@dataclass(frozen=True, eq=False)
class Moment:
    """Copies of a fight before and after a round; for round 0, before and after its opening."""

    scenario: Scenario
    before: Any
    after: Any
    picked: int | None = None

    @property
    def armies(self) -> tuple[Any, Any]:
        return self.after.attacker, self.after.defender

    @cached_property
    def units(self) -> tuple[Any, ...]:
        """Every unit, living or not, by its id."""
        return (*self.after.attacker.roster, *self.after.defender.roster)

    @cached_property
    def earlier(self) -> tuple[Any, ...]:
        """The same before the round."""
        return (*self.before.attacker.roster, *self.before.defender.roster)

    def just_fell(self, unit: Any) -> bool:
        return bool(self.earlier[unit.id].health > 0 >= unit.health)

    def log(self) -> list[str]:
        game = self.scenario.game
        tell = game.narrate if self.after.round else game.narrate_opening
        return tell(self.before, self.after)

    def aims(self) -> Iterator[tuple[Any, Any]]:
        """Each unit that stood as the round began, with its target if that stood too."""
        for unit in self.units:
            target = getattr(unit, "target", -1)
            if target >= 0 and min(self.earlier[each].health for each in (unit.id, target)) > 0:
                yield unit, self.units[target]

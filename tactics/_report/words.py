"""Numbers in words."""

import math


def percent(chance: float, rest: float | None = None) -> str:
    """A chance that never rounds to 0% or 100%. `rest` is 1 - chance, if that is better known."""
    rest = 1 - chance if rest is None else rest
    if chance <= 0 or rest <= 0:
        return "0%" if chance <= 0 else "100%"
    if min(chance, rest) < 1e-8:
        return "<0.000001%" if chance < rest else ">99.999999%"
    small = 100 * min(chance, rest)
    places = 1 if small >= 1 else 2 - math.ceil(math.log10(small))
    return f"{100 * chance:.{max(1, places)}f}%"


def one_in(chance: float) -> str:
    if chance <= 0:
        return "never"
    odds = 1 / chance
    return f"1 in {odds:.2g}" if odds >= 1e12 else f"1 in {odds:,.{0 if odds >= 10 else 1}f}"


def number(value: float) -> str:
    """To two places, without trailing zeros; a small value keeps two digits."""
    if 1e-9 < abs(value) < 0.01:
        return f"{value:.2g}"
    return f"{round(value, 2) + 0.0:,.2f}".rstrip("0").rstrip(".")


def by(value: float, unit: str = "", ahead: str = "defender", behind: str = "attacker") -> str:
    """A signed figure, with no bare sign: "defender by 40%"."""
    size = number(abs(value))
    return "level" if size == "0" else f"{ahead if value > 0 else behind} by {size}{unit}"


def span(
    interval: tuple[float, float] | None, unit: str = "", ahead: str = "", behind: str = ""
) -> str:
    """An interval; of a signed figure, if the sides are named."""
    if interval is None:
        return "too few battles"
    low, high = interval
    if not ahead:
        return f"{number(low)} to {number(high)}{unit}"
    if low * high > 0:
        sizes = sorted(map(abs, interval))
        return f"{ahead if low > 0 else behind} by {number(sizes[0])} to {number(sizes[1])}{unit}"
    return " to ".join(dict.fromkeys(by(end, unit, ahead, behind) for end in interval))


def percent_span(interval: tuple[float, float]) -> str:
    return " to ".join(map(percent, interval))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def give_or_take(mean: float, interval: tuple[float, float] | None) -> str:
    """What follows a mean: " ± 0.12". Of a lopsided interval, the longer side."""
    return f" ± {max(mean - interval[0], interval[1] - mean):.2f}" if interval else ""


def listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))

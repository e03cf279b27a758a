"""A battle's odds as a player would read them."""

from tactics._core.game import army_text
from tactics._core.measures import Measure
from tactics._policies.settings import CommandedSide
from tactics._report import words
from tactics._report.document import Aside, Block, Document, Table
from tactics._scenario.scenario import SIDES, Scenario
from tactics._studies.events import Event
from tactics._studies.odds import Odds
from tactics._studies.statistics import Summary, wilson

_LIKELIEST = 5


def understood(scenario: Scenario, policies: bool = True) -> list[Block]:
    """The armies, and whatever else the game says of how it took the scenario."""
    blocks: list[Block] = []
    for side, army in scenario.armies.items():
        settings, orders = getattr(scenario.setup, side), ""
        if policies and isinstance(settings, CommandedSide):
            by_type = [f"{kind}: {policy.name}" for kind, policy in settings.policies.items()]
            orders = f" ({'; '.join([settings.policy.name, *by_type])})"
        blocks.append(f"{side.capitalize()}: {army_text(army)}{orders}")
    return blocks + [Aside(note) for note in scenario.game.notes(scenario.setup)]


def label(measure: Measure) -> str:
    return measure.label or measure.name.replace("_", " ").capitalize()


def figure(measure: Measure, value: float) -> str:
    if 0 < value < 1e-4 and not measure.signed:
        return "almost 0"
    return words.by(value, measure.unit) if measure.signed else words.number(value) + measure.unit


def document(odds: Odds) -> Document:
    blocks = [*understood(odds.scenario), _outcomes(odds), _measures(odds)]
    for side, remains in odds.survivors.items():
        likeliest = sorted(remains, key=lambda each: -each[1])[:_LIKELIEST]
        rows = [(army_text(army), words.percent(chance)) for army, chance in likeliest]
        if any(any(army.values()) and chance > 0.001 for army, chance in likeliest):
            blocks.append(Table((f"The {side} is likeliest to keep", "Chance"), rows, numbers=[1]))
    blocks += [_seen(event, odds) for event in odds._saw]
    if odds.battles:
        engine = "the compiled engine" if odds.engine == "compiled" else "Mesa"
        method = f"{words.counted(odds.battles, 'battle')} on {engine}, seed {odds.seed}."
    else:
        method = "Exact odds." + (
            f" Chances that add up to {odds.pruned:.1e} were left out."
            if odds.pruned > 1e-100
            else ""
        )
    return Document(odds.scenario.title, [*blocks, Aside(method)])


def _chance(event: Event, odds: Odds) -> str:
    """With some chance pruned, no outcome is shown as certain or as impossible."""
    chance, rest = event.chance(odds), event.chance(odds, False)
    if odds.pruned and not chance and not event.sign:
        return "<" + words.percent(odds.pruned).removeprefix("<")
    return words.percent(chance, rest + odds.pruned)


def _interval(event: Event, odds: Odds, battles: int) -> str:
    return words.percent_span(wilson(round(event.chance(odds) * battles), battles))


def _outcomes(odds: Odds) -> Table:
    labels = odds.scenario.game.outcome_labels(odds.scenario.setup)
    events = [
        (labels[name], Event(name))
        for name, chance in odds.outcomes.items()
        if chance or name in SIDES
    ] + [
        (label(measure), Event(measure.name, "==", 1))
        for measure in odds.scenario.measures
        if measure.yes_or_no and measure.values != 1 and measure.name in odds.measures
    ]
    rows = [
        [text, _chance(event, odds)]
        + ([_interval(event, odds, odds.battles)] if odds.battles else [])
        for text, event in events
    ]
    return Table(["Outcome", "Chance", "95% interval"][: len(rows[0])], rows, numbers=[1])


def _measures(odds: Odds) -> Table:
    rows = []
    for measure in odds.scenario.measures:
        if (summary := odds.measures.get(measure.name)) and not measure.yes_or_no:
            sides = ("defender", "attacker") if measure.signed else ()
            row = [label(measure), figure(measure, summary.mean), _usual(measure, summary, sides)]
            rows.append(
                row + ([words.span(summary.interval, measure.unit, *sides)] if odds.battles else [])
            )
    columns = ["Measure", "Mean", "9 battles in 10", "95% interval of the mean"]
    return Table(columns if odds.battles else columns[:3], rows)


def _usual(measure: Measure, summary: Summary, sides: tuple[str, ...]) -> str:
    if not summary.distribution:
        return ""
    low, high = summary.quantile(0.05), summary.quantile(0.95)
    return figure(measure, low) if low == high else words.span((low, high), measure.unit, *sides)


def _seen(event: Event, odds: Odds) -> str:
    chance = event.chance(odds)
    if odds.battles and not chance:
        bound = words.one_in(wilson(0, odds.battles)[1])
        return f"You saw {event.text}: not once in these battles, so probably rarer than {bound}."
    if not chance:
        why = f"its chance is below {odds.pruned:.1e}" if odds.pruned else "that cannot happen"
        return f"You saw {event.text}: {why}."
    text = f"You saw {event.text}: {_chance(event, odds)}"
    if chance < 0.95:  # Above that it would read "1 in 1.0".
        text += f", or {words.one_in(chance)}"
    if odds.battles:
        text += f" (95% interval {_interval(event, odds, odds.battles)})"
    width = odds.measures[event.name].bin_width if event.sign else None
    return text + (f", counted in bins of {width:g}." if width else ".")

"""A tournament in words and tables."""

from tactics._report import words
from tactics._report.document import Aside, Block, Document, Table
from tactics._studies.odds_text import understood
from tactics._studies.tournament.result import Tournament
from tactics._studies.tournament.standings import CLOSE, Matchup, Standing, confidence, standing

_MOST_CYCLES = 5


def title(result: Tournament) -> str:
    return "; ".join(scenario.title for scenario in result.scenarios)


def each_pair_once(result: Tournament) -> list[Matchup]:
    """From the challenger's side, or else from the side of the one ranked higher."""
    if result.challenger:
        return [each for each in result.matchups if each.policy == result.challenger]
    place = {each.policy: number for number, each in enumerate(result.ranking)}
    return [each for each in result.matchups if place[each.policy] < place[each.opponent]]


def document(result: Tournament) -> Document:
    blocks: list[Block] = (
        understood(result.scenarios[0], policies=False) if len(result.scenarios) == 1 else []
    )
    ranking = [
        [str(place), each.policy, *_figures(each), each.engine]
        for place, each in enumerate(result.ranking, 1)
    ]
    blocks.append(
        Table(["", "Policy", "Margin", "Score (95% interval)", "Engine"], ranking, numbers=[0])
    )
    pairs = each_pair_once(result)
    rows = [[each.policy, each.opponent, *_figures(each), each.verdict] for each in pairs]
    blocks.append(Table(["Policy", "Against", "Margin", "Score (95% interval)", "Verdict"], rows))
    if len(result.scenarios) > 1:
        blocks.append(_by_scenario(result))
    blocks.append(_headline(result))
    blocks += [
        f"A cycle: {' beats '.join([*ring, ring[0]])}." for ring in result.cycles[:_MOST_CYCLES]
    ]
    return Document(f"Tournament: {title(result)}", blocks + _method(result, len(pairs)))


def _margin(each: Standing) -> str:
    text = words.by(each.margin, "%", "ahead", "behind")
    return f"{text} ± {each.margin_interval[1] - each.margin:.2f}" if each.margin_interval else text


def _figures(each: Standing) -> list[str]:
    low, high = (words.percent(end).removesuffix("%") for end in each.score_interval)
    return [_margin(each), f"{words.percent(each.score)} ({low} to {high})"]


def _by_scenario(result: Tournament) -> Table:
    margins = {
        (own[0].policy, own[0].scenario): _margin(standing(own, ""))
        for own in result._grouped(lambda each: (each.policy, each.scenario))
    }
    numbers = range(len(result.scenarios))
    rows = [
        [each.policy, *(margins[each.policy, number] for number in numbers)]
        for each in result.ranking
    ]
    return Table(
        ["Policy", *(each.origin.source for each in result.scenarios)], rows, "Margin by scenario"
    )


def _headline(result: Tournament) -> str:
    subject = result.challenger or result.ranking[0].policy
    own = [each for each in result.matchups if each.policy == subject]
    parts = [
        f"{verb} {', '.join(names)}"
        for verdict, verb in (
            ("better", "beats"),
            (CLOSE, "is too close to call against"),
            ("worse", "loses to"),
        )
        if (names := [each.opponent for each in own if each.verdict == verdict])
    ]
    role = "The challenger" if result.challenger else "Ranked first"
    return f"{role}: {subject}. It {'; it '.join(parts)}."


def _method(result: Tournament, pairs: int) -> list[Block]:
    over = "the opponents that it met" + (
        " (for the field, only the challenger)" if result.challenger else ""
    )
    lines = [
        f"Rank follows a policy's mean margin over {over}: the share of its health left, less the"
        " enemy's. Score is the share won, plus half of the draws and undecided."
        " ± is a 95% interval.",
        f"A verdict needs {100 * confidence(pairs):.6g}% confidence, to allow for many comparisons."
        f" {result.battles:,} battles a pairing, half from each seat on the same dice;"
        f" seed {result.seed}.",
    ]
    if any(
        each.setup.attacker.policies or each.setup.defender.policies for each in result.scenarios
    ):
        lines.append("Each entrant commands its whole army: policies by unit type are set aside.")
    return [Aside(line) for line in lines]

"""A tournament in words and tables."""

from tactics._report import words
from tactics._report.document import Aside, Block, Document, Table
from tactics._studies.dropped import dropped_text
from tactics._studies.odds_text import understood
from tactics._studies.tournament import why
from tactics._studies.tournament.result import Tournament
from tactics._studies.tournament.standings import CLOSE, Matchup, Standing, standing

_MOST_CYCLES = 5
_OUT_OF_REACH = "out of reach"


def title(result: Tournament) -> str:
    return "; ".join(scenario.title for scenario in result.scenarios)


def document(result: Tournament) -> Document:
    several = len(result.scenarios) > 1
    blocks: list[Block] = [] if several else understood(result.scenarios[0], policies=False)
    blocks += [_headline(result), *reason(result)]
    blocks += [f"A cycle: {ring_text(ring)}." for ring in result.cycles[:_MOST_CYCLES]]
    blocks += dropped_text(result.dropped)
    blocks += [_ranking_table(result), pairings_table(result)]
    if several:
        blocks.append(_by_scenario(result))
    if result.why:
        blocks.append(why_table(result))
    return Document(f"Tournament: {title(result)}", blocks + method(result))


def ring_text(ring: list[str]) -> str:
    return " beats ".join([*ring, ring[0]])


def margin(each: Standing) -> str:
    lead = words.by(each.margin, "%", "ahead", "behind")
    return lead + words.give_or_take(each.margin, each.margin_interval)


def _edge(each: Standing) -> str:
    if each.edge is None:
        return _OUT_OF_REACH
    lead = words.by(each.edge, "", "ahead", "behind")
    return lead + words.give_or_take(each.edge, each.edge_interval)


def score(each: Standing) -> str:
    low, high = (words.percent(end).removesuffix("%") for end in each.score_interval)
    return f"{words.percent(each.score)} ({low} to {high})"


def _figures(result: Tournament, each: Standing) -> dict[str, str]:
    return {
        "Margin": margin(each),
        "Score (95% interval)": score(each),
    } | ({"Edge in units": _edge(each)} if result._terms.edge else {})


def _table(rows: list[dict[str, str]], numbers: list[str], name: str = "") -> Table:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    places = [place for place, column in enumerate(columns) if column in numbers]
    return Table(columns, [[row.get(each, "") for each in columns] for row in rows], name, places)


def _ranking_table(result: Tournament) -> Table:
    rows = [
        {"": str(place), "Policy": each.policy, **_figures(result, each), "Engine": each.engine}
        for place, each in enumerate(result.ranking, 1)
    ]
    return _table(rows, [""])


def pairings_table(result: Tournament) -> Table:
    rows = [
        {"Policy": each.policy, "Against": each.opponent}
        | _figures(result, each)
        | {"Verdict": each.verdict}
        | ({"Battles": f"{each.battles:,}"} if result._until_decided else {})
        for each in result._each_pair_once()
    ]
    return _table(rows, ["Battles"])


def why_table(result: Tournament) -> Table:
    rows = [
        {"Policy": policy}
        | {why.FIGURES[name].heading: why.rounded(value) for name, value in figures.items()}
        for policy, figures in result.why.items()
    ]
    headings = [each.heading for each in why.FIGURES.values()]
    return _table(rows, headings, "How each spends its shots, in an average battle")


def _by_scenario(result: Tournament) -> Table:
    margins = {
        (own[0].policy, own[0].scenario): margin(standing(own, ""))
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
        f"{verb} {words.listed(names)}"
        for verdict, verb in (
            ("better", "beats"),
            (CLOSE, "is too close to call against"),
            ("worse", "loses to"),
        )
        if (names := [each.opponent for each in own if each.verdict == verdict])
    ]
    role = "The challenger" if result.challenger else "Ranked first"
    return f"{role}: {subject}. It {'; it '.join(parts)}."


def top_pairing(result: Tournament) -> Matchup:
    """The highest pairing with a verdict, from its winner's side; failing that, the highest."""
    pairs = result._each_pair_once()
    top = next((each for each in pairs if each.verdict != CLOSE), pairs[0])
    return (top.verdict == "worse" and result._matchup(top.opponent, top.policy)) or top


def reason(result: Tournament) -> list[str]:
    top = top_pairing(result)
    if not result.why:
        return ["This game keeps no count of why a side wins."] * result._terms.why
    return [why.sentence(top, result._meetings_of(top))] * (top.verdict != CLOSE)


def method(result: Tournament) -> list[Block]:
    terms = result._terms
    over = " (for the field, only the challenger)" if result.challenger else ""
    lines = [
        f"Rank follows a policy's mean margin over the opponents that it met{over}: the share of"
        " its health left, less the enemy's. Score is the share won, plus half of the draws and"
        " undecided. ± is a 95% interval.",
        f"A verdict needs {100 * terms.confidence:.8g}% confidence, to allow for many comparisons."
        f" {'At most ' * result._until_decided}{result.battles:,} battles a pairing"
        f"{' in each scenario' * (len(result.scenarios) > 1)},"
        f" half from each seat on the same dice; seed {result.seed}.",
    ]
    if result._until_decided:
        lines.append(
            "Each pairing stopped at its verdict. The intervals allow for that, so they are wide."
        )
    if terms.edge:
        lines.append(
            "An edge is how many more units the side behind needs to draw level, read between"
            " whole numbers."
        )
    if any(
        each.setup.attacker.policies or each.setup.defender.policies for each in result.scenarios
    ):
        lines.append("Each entrant commands its whole army: policies by unit type are set aside.")
    return [Aside(line) for line in lines]

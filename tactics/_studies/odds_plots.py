"""Plots of a battle's odds."""

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from tactics._engines.choice import why_not_compiled
from tactics._engines.play import Engine, play
from tactics._report import charts
from tactics._scenario.scenario import SIDES
from tactics._studies.odds import Odds
from tactics._studies.odds_text import figure as figure_text
from tactics._studies.odds_text import label

_MOMENTS = 40
_BANDS = 100
_WORK = {"compiled": 1e7, "mesa": 3e4}  # Battles times units times rounds: a few seconds in all.


def measure(odds: Odds, name: str) -> Figure:
    (which,) = (each for each in odds.scenario.measures if each.name == name)
    summary = odds.measures[name]
    figure, (axes,) = charts.panels(odds.scenario.title)
    text = label(which) + (f" ({which.unit.strip()})" if which.unit else "")
    text += ": the attacker's to the left of 0, the defender's to the right" if which.signed else ""
    charts.histogram(axes, summary.distribution, text, which.signed)
    if summary.distribution[0][0] == 0 and not which.signed:
        axes.set_xlim(left=max(axes.get_xlim()[0], min(-0.6, axes.dataLim.x0)))
    axes.axvline(summary.mean, color="black", linestyle="--", linewidth=1)
    method = f"{odds.battles:,} battles" if odds.battles else "exact"
    axes.set_title(
        charts.literal(f"Mean: {figure_text(which, summary.mean)} ({method})"), fontsize="medium"
    )
    return figure


def survivors_by_round(odds: Odds) -> Figure:
    """A battle cut short at a round is the same battle so far, so each column is a short run."""
    scenario, seed = odds.scenario, odds.seed or 0
    engine: Engine = "mesa" if odds.engine == "mesa" or why_not_compiled(scenario) else "compiled"
    column = {each.name: place for place, each in enumerate(scenario.measures, 1)}
    sizes = [len(getattr(scenario.opening, side).roster) for side in SIDES]
    length = odds.measures["rounds"].mean if "rounds" in odds.measures else 10
    work = sum(sizes) * max(1, length)
    if engine == "compiled" and not scenario.policies:  # No unit searches for a target.
        work = max(sum(sizes), length)
    count = int(np.clip(_WORK[engine] / work, 20, 100_000))
    battles = range(min(count, odds.battles or count))
    whole = play(scenario, engine, seed, battles)
    last = max(1, int(np.quantile(whole[:, column["rounds"]], 0.999)) if "rounds" in column else 10)
    step = -(-last // _MOMENTS)
    rounds = np.arange(step, last + step, step)
    limit = scenario.setup.rules.rounds
    cuts = [
        play(scenario.replace({"rules.rounds": min(int(r), limit)}), engine, seed, battles)
        for r in rounds
    ]

    title = f"{scenario.title}: survivors round by round, in {len(battles):,} simulated battles"
    figure, panels = charts.panels(title, 1, 2, (10, 4.2))
    for side, axes, shade in zip(SIDES, panels, (charts.ATTACKER, charts.DEFENDER), strict=True):
        start = np.array([getattr(scenario.opening, side).survivors()])
        place = column[f"{side}_survivors"]
        counts = [start, *(rows[:, place] for rows in cuts)]
        most = max(int(each.max()) for each in counts)
        band = most // _BANDS + 1
        edges = np.arange(-0.5, most + band, band)
        shares = np.array([np.histogram(each, edges)[0] / len(each) for each in counts])
        times = np.array([0, *rounds])
        colours = LinearSegmentedColormap.from_list(side, ["white", shade])
        mesh = axes.pcolormesh(
            np.append(times, times[-1] + step) - step / 2,
            edges,
            shares.T,
            cmap=colours,
            norm=PowerNorm(0.5, 0, 1),
        )
        axes.plot(
            times, [each.mean() for each in counts], color="black", linewidth=1.2, label="Mean"
        )
        axes.set(xlabel="Round", ylabel=charts.literal(label(scenario.measures[place - 1])))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator("auto", integer=True))
        axes.legend(frameon=False)
        figure.colorbar(mesh, label="Share of battles", format=PercentFormatter(1))
    return figure

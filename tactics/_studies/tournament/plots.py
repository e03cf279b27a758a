"""A tournament's plots."""

import numpy as np
from matplotlib.figure import Figure

from tactics._report import charts
from tactics._studies.tournament import standings
from tactics._studies.tournament.result import Tournament
from tactics._studies.tournament.text import title
from tactics._studies.tournament.why import FIGURES, rounded

_MOST_PANELS = 12


def ranking(result: Tournament) -> Figure:
    rows = result.ranking
    figure, (left, right) = charts.panels(
        title(result), 1, 2, (9, 1.6 + 0.45 * len(rows)), sharey=True
    )
    places = np.arange(len(rows))
    margins = np.array(
        [(each.margin, *(each.margin_interval or (each.margin,) * 2)) for each in rows]
    ).T
    scores = 100 * np.array([(each.score, *each.score_interval) for each in rows]).T
    for axes, (means, lows, highs), level in ((left, margins, 0), (right, scores, 50)):
        colours = [charts.DEFENDER if mean >= level else charts.ATTACKER for mean in means]
        errors = np.abs([means - lows, highs - means])
        drawn = axes.barh(places, means - level, 0.6, level, color=colours, xerr=errors, capsize=3)
        axes.bar_label(drawn, [f"{mean:.1f}" for mean in means], padding=4, fontsize="small")
        axes.axvline(level, color="black", linewidth=0.8)
        axes.use_sticky_edges = False
        axes.margins(x=0.2)
    left.set_yticks(places, [charts.literal(each.policy) for each in rows])
    left.invert_yaxis()
    left.set(xlabel="Mean margin (% of health), with 95% interval", ylabel="Policy")
    # Past 0 and 100 is only room for the labels.
    shown = [tick for tick in right.get_xticks() if 0 <= tick <= 100]
    right.set(xticks=shown, xlim=right.get_xlim(), xlabel="Score (%), with 95% interval")
    return figure


def head_to_head(result: Tournament) -> Figure:
    names = [each.policy for each in result.ranking]
    side = 3 + 0.6 * len(names)
    figure, (axes,) = charts.panels(title(result), size=(side + 2.4, side))
    grid = np.full((len(names), len(names)), np.nan)
    most = max(1.0, *(abs(each.margin) for each in result.matchups))
    for each in result.matchups:
        row, column = names.index(each.policy), names.index(each.opponent)
        grid[row, column] = each.margin
        text = "≈ " * (each.verdict == standings.CLOSE) + (
            f"{each.margin:+.1f}" if round(each.margin, 1) else "0"
        )
        axes.text(
            column,
            row,
            text,
            ha="center",
            va="center",
            color="white" if abs(each.margin) > 0.6 * most else "black",
        )
    image = axes.imshow(grid, cmap="RdBu", vmin=-most, vmax=most)
    labels = [charts.literal(name) for name in names]
    axes.set_xticks(range(len(names)), labels, rotation=30, ha="right")
    axes.set_yticks(range(len(names)), labels)
    axes.set(xlabel="Opponent (≈ is too close to call)", ylabel="Policy", facecolor="#dddddd")
    figure.colorbar(image, label="The policy's margin (% of health)", shrink=0.8)
    return figure


def margins(result: Tournament) -> Figure:
    """A panel for each of the top pairings."""
    pairs = result._each_pair_once()[:_MOST_PANELS]
    figure, panels = charts.gallery(title(result), len(pairs), (3.6, 3))
    for each, axes in zip(pairs, panels, strict=True):
        distribution = standings.margins(result._meetings_of(each))
        charts.histogram(axes, distribution, "Margin of the first (% of health)", signed=True)
        axes.set_title(charts.literal(f"{each.policy}\nagainst {each.opponent}"), fontsize="medium")
        axes.axvline(0, color="black", linewidth=0.8)
    ends = [0, *(end for axes in panels for end in axes.get_xlim())]
    spare = (max(ends) - min(ends)) / 40
    for axes in panels:  # One scale, so that the panels can be compared.
        axes.set_xlim(min(ends) - spare, max(ends) + spare)
    return figure


def why(result: Tournament) -> Figure:
    names = list(next(iter(result.why.values())))
    size = (2 + 2 * len(names), 1.6 + 0.45 * len(result.why))
    heading = f"{title(result)}: how each policy spends its shots, in an average battle"
    figure, panels = charts.panels(heading, 1, len(names), size, sharey=True)
    places = range(len(result.why))
    for number, (name, axes) in enumerate(zip(names, panels, strict=True)):
        values = [figures[name] for figures in result.why.values()]
        drawn = axes.barh(places, values, 0.6, color=charts.colour(number))
        axes.bar_label(drawn, list(map(rounded, values)), padding=3, fontsize="small")
        axes.set(xlabel=FIGURES[name].heading, xlim=(0, 1.35 * max(values) or 1))
    panels[0].set_yticks(places, list(map(charts.literal, result.why)))
    panels[0].set_ylabel("Policy")
    panels[0].invert_yaxis()
    return figure

"""The plots of `need` and `buy`."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from tactics._core.game import army_text
from tactics._report import charts, words
from tactics._studies.armies.buy_result import Purchase
from tactics._studies.armies.judge import goal_text
from tactics._studies.armies.need_result import CONFIDENCE, Need

_MOST_ARMIES = 12


def chance_by_size(result: Need) -> Figure:
    enemy = army_text(result.scenario.armies["defender"])
    figure, (axes,) = charts.panels(f"{result.scenario.title}: against {enemy}")
    counts = [each.count for each in result.sizes]
    axes.plot(counts, [each.chance for each in result.sizes], "o-", ms=3.5, color=charts.ATTACKER)
    if result.method == "simulated":
        ends = np.array([each.chance_interval or (each.chance,) * 2 for each in result.sizes])
        band = f"{100 * CONFIDENCE:g}% interval"
        axes.fill_between(counts, *ends.T, color=charts.ATTACKER, alpha=0.15, lw=0, label=band)
    wanted = f"Wanted: {100 * result.wanted:.10g}%"
    axes.axhline(result.wanted, color="black", linewidth=0.8, linestyle="--", label=wanted)
    if result.count and result.chance:
        answer = f"{words.counted(result.count, 'attacker')}: {words.percent(result.chance)}"
        axes.plot(result.count, result.chance, "o", ms=9, color=charts.DEFENDER, label=answer)
        axes.vlines(result.count, 0, result.chance, color=charts.DEFENDER, linewidth=0.8)
    axes.set(xlabel="Attackers", ylabel=f"Chance {goal_text(result._goal)}", ylim=(-0.02, 1.03))
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def armies(result: Purchase) -> Figure:
    """Each buyer's best armies against the other's choice. Those to buy are in full colour."""
    shown = {side: each.tried[:_MOST_ARMIES] for side, each in result._shopping.items()}
    lengths = [len(each) + 1 for each in shown.values()]
    figure, panels = charts.panels(
        result.scenario.title,
        len(shown),
        size=(8.5, 0.9 + 0.5 * len(shown) + 0.28 * sum(lengths)),
        sharex=True,
        height_ratios=lengths,
    )
    for axes, (side, tried) in zip(panels, shown.items(), strict=True):
        colour = charts.ATTACKER if side == "attacker" else charts.DEFENDER
        weights = [result._weight(side, army) for army, _ in tried]
        colours = [colour if weight else f"{colour}55" for weight in weights]
        drawn = axes.barh(range(len(tried)), [chance for _, chance in tried], 0.7, color=colours)
        labels = [
            words.percent(chance) + ("  buy" * (w > 0)) + (f" {w:.0%} of the time" * (0 < w < 1))
            for (_, chance), w in zip(tried, weights, strict=True)
        ]
        axes.bar_label(drawn, labels, padding=4, fontsize="small")
        axes.set_yticks(range(len(tried)), [charts.literal(army_text(army)) for army, _ in tried])
        axes.invert_yaxis()
        better = "longer" if side == "attacker" else "shorter"
        axes.set_title(f"The {side}'s best armies ({better} is better)", fontsize="medium")
    longest = max(chance for tried in shown.values() for _, chance in tried) or 1
    panels[-1].set_xticks([x for x in MaxNLocator(5).tick_values(0, longest) if x <= 1])
    panels[-1].set(xlabel=f"Attacker's chance {goal_text(result._goal)}", xlim=(0, 1.45 * longest))
    panels[-1].xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def chances(result: Purchase) -> Figure:
    """The table of chances, with the armies to buy in bold."""
    table = np.array(result._table)[:_MOST_ARMIES, :_MOST_ARMIES]
    rows, columns = table.shape
    figure, (axes,) = charts.panels(
        result.scenario.title, size=(5.5 + 0.6 * columns, 3 + 0.45 * rows)
    )
    image = axes.imshow(table, cmap="RdBu_r", vmin=0, vmax=1, aspect="auto")
    for row, column in np.ndindex(rows, columns):
        chance = table[row, column]
        ink = "white" if abs(chance - 0.5) > 0.3 else "black"
        axes.text(column, row, f"{chance:.0%}", ha="center", va="center", color=ink)
    for side, axis, listed, count in (
        ("attacker", axes.yaxis, result._armies[0], rows),
        ("defender", axes.xaxis, result._armies[1], columns),
    ):
        axis.set_ticks(range(count), [charts.literal(army_text(army)) for army in listed[:count]])
        axis.set_label_text(f"{side.capitalize()} (bold: buy)")
        for label, army in zip(axis.get_ticklabels(), listed, strict=False):
            label.set_fontweight("bold" if result._weight(side, army) else "normal")
    for label in axes.get_xticklabels():
        label.set(rotation=30, horizontalalignment="right")
    figure.colorbar(
        image, label=f"Chance {goal_text(result._goal)}", format=PercentFormatter(1), shrink=0.9
    )
    return figure

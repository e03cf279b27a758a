"""The plots of a training."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tactics._report import charts
from tactics._studies.train.result import Training


def gains(result: Training) -> Figure:
    rows = result.matchups
    figure, (axes,) = charts.panels(result._title, size=(7.5, 1.5 + 0.28 * len(rows)))
    means = np.array([each.margin for each in rows])
    highs = np.array([(each.margin_interval or (0, each.margin))[1] for each in rows])
    colours = [charts.DEFENDER if mean >= 0 else charts.ATTACKER for mean in means]
    drawn = axes.barh(range(len(rows)), means, 0.7, color=colours, xerr=np.abs(highs - means))
    axes.bar_label(drawn, [f"{mean:.1f}" for mean in means], padding=4, fontsize="small")
    axes.axvline(0, color="black", linewidth=0.8)
    axes.margins(x=0.12)
    axes.set_yticks(range(len(rows)), [each.opponent for each in rows])
    axes.set(
        xlabel=f"Margin of {result.policy.name} on unseen dice (% of health), with 95% interval",
        ylim=(len(rows) - 0.4, -0.6),
    )
    return figure


def learning(result: Training) -> Figure:
    figure, (axes,) = charts.panels(result._title)
    reviews, kept = result._reviews, result._kept
    generations = [each.generation for each in reviews]
    axes.plot(generations, [each.margin for each in reviews], "o-", ms=4, color=charts.COLOURS[2])
    axes.plot(kept.generation, kept.margin, "o", ms=9, color=charts.DEFENDER, label="The one kept")
    axes.axhline(0, color="black", linewidth=0.8)
    axes.set(xlabel="Generation", ylabel="Margin against the hardest rival (% of health)")
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    figure.legend(loc="outside lower center", frameon=False)
    return figure

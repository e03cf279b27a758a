"""The plots of a best reply."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tactics._report import charts
from tactics._studies.best_reply.result import PERFECT, BestReply


def distances(result: BestReply) -> Figure:
    rows, against = result.policies, result.scenario.setup.defender.policy.name
    figure, (axes,) = charts.panels(
        f"{result.scenario.title}: against {against}", size=(7.5, 1.5 + 0.28 * len(rows))
    )
    errors = [(each.distance_interval or (0, each.distance))[1] - each.distance for each in rows]
    drawn = axes.barh(
        range(len(rows)),
        [each.distance for each in rows],
        0.7,
        color=charts.ATTACKER,
        xerr=[abs(error) for error in errors],
    )
    labels = ["perfect" if each.distance < PERFECT else f"{each.distance:.1f}" for each in rows]
    axes.bar_label(drawn, labels, padding=4, fontsize="small")
    axes.set_yticks(range(len(rows)), [charts.literal(each.policy) for each in rows])
    axes.set(
        xlabel="Margin given away, compared with the best reply (% of health)",
        xlim=(0, 1.12 * max(1, rows[-1].distance)),
        ylim=(len(rows) - 0.4, -0.6),
    )
    return figure


def plan(result: BestReply) -> Figure:
    figure, (axes,) = charts.panels(f"{result.scenario.title}: the best reply")
    for side, colour in (("attacker", charts.ATTACKER), ("defender", charts.DEFENDER)):
        healths = [100, *(getattr(each, f"{side}_health") for each in result.plan)]
        axes.plot(healths, "o-", ms=4, color=colour, label=side.capitalize())
    axes.set(xlabel="Round", ylabel="Health left (%)", ylim=(-2, 103))
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    axes.legend(frameon=False)
    return figure

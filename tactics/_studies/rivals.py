"""The built-in rankings, as a yardstick for any other way of choosing targets."""

from tactics._policies import built_in
from tactics._policies.policy import POLICIES, Policy, no_overkill, sticky


def built_in_rankings() -> list[Policy]:
    """Each in its three forms. `portfolio` is a search that only passes for a ranking."""
    rankings = [
        each
        for each in POLICIES.built_in().values()
        if each.form == "ranking" and each is not built_in.portfolio
    ]
    return [form for each in rankings for form in (each, sticky(each), no_overkill(each))]

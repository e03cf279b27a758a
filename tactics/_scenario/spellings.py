"""The ways that a name may be written: joined or spaced, singular or plural."""

import re
import unicodedata
from collections.abc import Iterator, Mapping

from tactics._core.names import tidy

# A gap counts only between digits, where it keeps `unit-1 2` apart from `unit-12`.
_GAP = re.compile(r"(?<!\d)-|-(?!\d)")
_ENDINGS = {"s": "", "es": "", "'s": "", "ies": "y", "ves": "f", "ives": "ife", "men": "man"}


def squashed(name: str) -> str:
    """What all spacings of a name share: `AA gun`, `aa-gun` and `aaGun` are `aagun`."""
    return _GAP.sub("", tidy(unicodedata.normalize("NFKC", name)).replace("’", "'"))


def plurals(name: str) -> Iterator[str]:
    """What English might make of several. Wrong guesses do no harm: nobody types them."""
    head, *rest = re.split(r"(-(?:at|of|in)-)", name, maxsplit=1)  # As in men-at-arms.
    for many, one in _ENDINGS.items():
        for word, tail in ((name, ""), (head, "".join(rest))):
            if word.endswith(one):
                yield word.removesuffix(one) + many + tail


def singulars(name: str) -> Iterator[str]:
    for many, one in _ENDINGS.items():
        if name.endswith(many) and len(name) > len(many) + 1:
            yield name.removesuffix(many) + one


def spellings(*tiers: Mapping[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    """What each squashed spelling may mean.

    An earlier tier's names hide a later one's, and any name as it stands hides a plural.
    """
    found: dict[str, tuple[str, ...]] = {}
    for forms in (lambda name: [name], plurals, singulars):
        for tier in tiers:
            fresh: dict[str, dict[str, None]] = {}
            for name, meanings in tier.items():
                for form in forms(name):
                    fresh.setdefault(squashed(form), {}).update(dict.fromkeys(meanings))
            found = {form: tuple(meant) for form, meant in fresh.items() if form} | found
    return found

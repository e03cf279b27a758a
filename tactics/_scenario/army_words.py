"""Cutting a typed army into counts, names and the breaks between its entries."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

from tactics._core.errors import InputError
from tactics._core.names import quoted
from tactics._scenario.spellings import squashed

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_TEENS = "fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: value for value, word in enumerate(f"{_SMALL} {_TEENS}".split())}
_VALUES |= {word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)} | {"a": 1, "an": 1}
_TIMES = {"dozen": 12, "hundred": 100, "thousand": 1000}

_END = r"(?![^\W\d_])"  # Of a word, though a digit may follow.
_UNDER_100 = (
    rf"(?:(?:{_TENS.replace(' ', '|')})[ -]?(?:{'|'.join(_SMALL.split()[1:10])})"
    rf"|{'|'.join(_VALUES)}){_END}"
)
_COUNT = re.compile(
    r"-?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d*\.?\d+(?:e\+?\d+)?)"
    rf"|{_UNDER_100}(?:[ -](?:hundred|thousand){_END}(?: (?:and )?(?!an?\b){_UNDER_100})?"
    rf"|[ -]dozen{_END})?"
)
_BREAK = re.compile(rf"[,;+&/|\n、،؛]|(?:and|plus){_END}")
# Counts and names pair off in order, so the signs between them say nothing more.
_FILLER = re.compile(
    r"""[ _×*•:=()\[\]"“”]|-(?!\d)|(?<=\d)-|\.(?= *$)|(?<=[^\W\d])\.(?!\d)|x(?= ?-?\d)""", re.M
)
_TIMES_SIGN = re.compile(r"x(?![^\W\d_])")
_UNKNOWN = re.compile(r"(?:(?! and )[^\d,;+&\n]|(?<=\S-)\d+|\d+$)+|.", re.S)


@dataclass(frozen=True)
class Word:
    sort: Literal["count", "name", "aside", "break"]
    text: str


class Vocabulary:
    """The squashed spellings of the units' names and of the words to pass over."""

    def __init__(self, names: Collection[str], asides: Collection[str]) -> None:
        self.names = names
        self.known = {*names, *asides}
        self.starts = {word[:length] for word in self.known for length in range(len(word) + 1)}


class Words:
    """The words of one army."""

    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        text = "\n".join(unicodedata.normalize("NFKC", text).lower().splitlines())
        text = re.sub(r"(?:[^\S\n]|[\u200b\ufeff])+", " ", text)
        self._text = re.sub(r"[\u2010-\u2014\u2212]", "-", text)
        self._vocabulary = vocabulary

    def __iter__(self) -> Iterator[Word]:
        at, counted = 0, False
        while at < len(self._text):
            word, at = self._next(at, counted)
            if word:
                counted = counted if word.sort == "aside" else word.sort == "count"
                yield word

    def _next(self, at: int, counted: bool) -> tuple[Word | None, int]:
        text = self._text
        count, end = _COUNT.match(text, at), self._name_end(at)
        # Where a unit is called `a` or `88`, what follows tells which is meant.
        if count and (not end or (not counted and self._name_follows(count.end()))):
            return Word("count", count[0]), count.end()
        if end:
            is_unit = squashed(text[at:end]) in self._vocabulary.names
            return Word("name" if is_unit else "aside", text[at:end]), end
        if found := _BREAK.match(text, at):
            return Word("break", found[0]), found.end()
        if _FILLER.match(text, at) or (counted and self._is_times(at)):
            return None, at + 1
        unknown = _UNKNOWN.match(text, at)
        assert unknown
        return Word("name", unknown[0].strip(" :=()-") or unknown[0]), unknown.end()

    def _is_times(self, at: int) -> bool:
        return self._text[at] == "x" and bool(
            _TIMES_SIGN.match(self._text, at) or self._name_end(at + 1)
        )

    def _name_follows(self, at: int) -> bool:
        return self._text[at : at + 1] == " " and bool(self._name_end(at + 1))

    def _name_end(self, start: int) -> int:
        """Where the longest known name that starts here ends, or 0."""
        text, best = self._text, 0
        if text[start : start + 1] in " _-":
            return 0
        for end in range(start + 1, len(text) + 1):
            if text[end - 1] in " _-":
                continue
            spelling = squashed(text[start:end])
            if text[end - 1] == "\n" or spelling not in self._vocabulary.starts:
                break
            if spelling in self._vocabulary.known and self._ends_word(end):
                best = end
        return best

    def _ends_word(self, end: int) -> bool:
        last, following = self._text[end - 1], self._text[end : end + 2]
        if re.match(r"[-_]\d", following) or (last.isdigit() and following[:1].isdigit()):
            return False  # `tank-2` is a name, known or not, and never two tanks.
        is_letter = following and unicodedata.category(following[0])[0] in "LM"
        return not is_letter or bool(re.match(r"x\d", following))


def count_of(value: object) -> int:
    """A count of units, from a number, its digits or its words."""
    text = value.strip().lower() if isinstance(value, str) else quoted(value)
    if re.fullmatch(r"[1-9]\d{0,2}\.000", text):
        raise InputError(f"{quoted(value)} could mean {text[:-4]} or {text.replace('.', '')}.")
    if digits := re.fullmatch(r"(\d{1,99}|\d{1,3}(?:,\d{3}){1,9})(?:\.0*)?(?:e\+?(\d\d?))?", text):
        return int(digits[1].replace(",", "") + "0" * int(digits[2] or 0))
    if not text[:1].isalpha() or not _COUNT.fullmatch(text):
        raise InputError(
            f"a count of units must be a whole number, 0 or more, not {quoted(value)}."
        )
    total = 0
    longest_first = sorted([*_VALUES, *_TIMES], key=len, reverse=True)
    for word in re.findall("|".join(longest_first), text.replace(" and ", " ")):
        total = total * _TIMES[word] if word in _TIMES else total + _VALUES[word]
    return total

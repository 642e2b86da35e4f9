"""Times as people write them. dateutil parses them; which number is the day is never guessed."""

import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime

from dateutil import parser

from newsfuse.errors import UserError
from newsfuse.tables.cells import BLANKS, as_name
from newsfuse.tables.params import DateOrder

# Three numbers that could come in several orders. Not "2024-01-02", where the year plainly leads.
_THREE_NUMBERS = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)[./-] ?(\d{4}|\d\d)(?![\d:])")
_COMPACT = re.compile(r"(19[7-9]\d|20\d\d)(0[1-9]|1[0-2])([0-3]\d)(?:([0-2]\d)(?:([0-5]\d)(?:([0-5]\d)(\d{3})?)?)?)?")
_ZONES = {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2, "JST": 9, "KST": 9}
_TZINFOS = {name: 3600 * hours for name, hours in _ZONES.items()}
_SPREADSHEET_EPOCH_DAYS = 25_569


def date_order(values: Iterable[str]) -> DateOrder | None:
    """The order that a column's dates prove, if they prove one."""
    proof: dict[DateOrder, str] = {}
    firsts, lasts, year_may_lead, dashes = set(), set(), True, False
    for value in values:
        if value.isdigit() or not (match := _THREE_NUMBERS.search(value)):
            continue
        first, middle, last = int(match[1]), int(match[3]), int(match[4])
        if first > 12:
            proof.setdefault("year-first" if first > 31 and last <= 31 else "day-first", value)
        if middle > 12:
            proof.setdefault("month-first", value)
        firsts.add(first)
        lasts.add(last)
        year_may_lead = year_may_lead and len(match[1]) == 2 and 1 <= last <= 31
        dashes = dashes or match[2] == "-"
    if "year-first" in proof and year_may_lead and "month-first" not in proof:
        return "year-first"
    if len(proof) > 1:
        one, other, *_ = proof.values()
        raise UserError(f"the dates {one!r} and {other!r} put day and month differently")
    if "day-first" in proof and year_may_lead and _year_could_lead(firsts, lasts, dashes):
        raise UserError(f"the date {proof['day-first']!r} is ambiguous. Give --dates year-first or --dates day-first")
    return next(iter(proof), None)


def _year_could_lead(firsts: set[int], lasts: set[int], dashes: bool) -> bool:
    """Is 24-01-31 in 2024 or in 2031? Years vary less than days, and posts are not from the future."""
    if 2000 + max(lasts) > datetime.now(UTC).year or len(firsts) < len(lasts):
        return True
    return dashes and len(firsts) == len(lasts)


def parse_time(value: str, order: DateOrder | None = None) -> float | None:
    """Seconds since 1970. A time without a zone is UTC. The ValueError for a bad one says what to do."""
    if len(value) == 10 and value.isdecimal() and value < "197":  # The commonest form of all.
        return float(value)
    value = as_name(value)
    if value.lower() in BLANKS:
        return None
    try:
        return _number_as_time(value) if re.fullmatch(r"\d{5,}([.,]\d+)?", value) else _text_as_time(value, order)
    except _AmbiguousDate:
        year_first = "" if re.search(r"\d{4}", value) else ", or year-first"
        raise ValueError(
            f"the date {value!r} is ambiguous. Give --dates day-first or --dates month-first{year_first}"
        ) from None
    except ValueError, OverflowError, parser.UnknownTimezoneWarning:
        raise ValueError(
            f"cannot read the time {value!r}. Write it as 2024-01-31 18:05, or ignore times: --column time="
        ) from None


def time_at(place: str, value: str) -> float | None:
    try:
        return parse_time(value)
    except ValueError as error:
        raise UserError(f"{place}: {error}") from None


class _AmbiguousDate(Exception):
    pass


def _number_as_time(value: str) -> float:
    if compact := _COMPACT.fullmatch(value):
        year, month, day, hour, minute, second, thousandths = (int(part or 0) for part in compact.groups())
        return datetime(year, month, day, hour, minute, second, 1000 * thousandths, UTC).timestamp()
    number = float(value.replace(",", "."))
    if number < 100_000:
        return round((number - _SPREADSHEET_EPOCH_DAYS) * 86_400, 3)
    while number > 1e11:  # Milliseconds or finer.
        number /= 1000
    if not 3e8 < number < 4e9:  # From 1979 to 2096. Other numbers are something else, such as 31012024.
        raise ValueError(value)
    return number


def _text_as_time(value: str, order: DateOrder | None) -> float:
    moment = None
    # The two usual forms first: the general parser is many times slower.
    with suppress(ValueError):
        moment = datetime.fromisoformat(value)
    if not moment:
        with suppress(ValueError):
            moment = datetime.strptime(value, "%a %b %d %H:%M:%S %z %Y")
    if not moment:
        with warnings.catch_warnings(action="error", category=parser.UnknownTimezoneWarning):
            moment = parser.parse(_for_dateutil(value, order), default=datetime(1, 1, 1), tzinfos=_TZINFOS)
        if moment.year == 1:
            raise ValueError("no year")
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _for_dateutil(value: str, order: DateOrder | None) -> str:
    value = re.sub(r": (?=\d)", ":", value)
    value = re.sub("[年月]", "-", value).replace("日", " ")
    # dateutil reads GMT+8 as POSIX does, as eight hours behind. Browsers add the zone's name in brackets.
    value = re.sub(r"(?:GMT|UTC) ?([+-]\d[\d:]*)(?: \(.*\))?", r" \1", value)
    return _THREE_NUMBERS.sub(lambda match: _as_iso_date(match, order), value, count=1)


def _as_iso_date(match: re.Match[str], order: DateOrder | None) -> str:
    first, middle, last = int(match[1]), int(match[3]), int(match[4])
    if order is None or (order == "year-first" and len(match[4]) == 4):
        order = date_order([match[0]])
    if order is None and (first != middle or (match[2] == "-" and last <= 31)):
        raise _AmbiguousDate
    year, month, day = {"year-first": (first, middle, last), "month-first": (last, first, middle)}.get(
        order or "", (last, middle, first)
    )
    if year < 100:
        year += 1900 if year >= 70 else 2000
    return datetime(year, month, day).date().isoformat()

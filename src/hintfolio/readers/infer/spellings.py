"""How one date or time of day is spelled. `times.py` settles what a whole column of them means."""

import functools
import re
import unicodedata
from datetime import date

from hintfolio.readers.infer.names import fold

_MONTHS = """
    january januar jänner janvier enero gennaio janeiro januari stycznia styczeń ocak января январь
    february februar février febrero febbraio fevereiro februari lutego luty şubat февраля февраль
    march märz maerz mrz mars marzo março maart mrt marts marca marzec mart марта
    april avril abril aprile kwietnia kwiecień nisan апреля апрель
    may mai mayo maggio maio mei maj maja mayıs мая май
    june juni juin junio giugno junho czerwca czerwiec haziran июня июнь
    july juli juillet julio luglio julho lipca lipiec temmuz июля июль
    august août agosto augustus augusti sierpnia sierpień ağustos августа
    september septembre septiembre settembre setembro września wrzesień eylül сентября сентябрь
    october oktober octobre octubre ottobre outubro października ekim октября октябрь
    november novembre noviembre novembro listopada kasım ноября ноябрь
    december dezember décembre diciembre dicembre dezembro desember grudnia grudzień aralık декабря декабрь
""".strip().splitlines()
_FILLERS = """
    monday tuesday wednesday thursday friday saturday sunday montag dienstag mittwoch donnerstag freitag
    samstag sonntag lundi mardi mercredi jeudi vendredi samedi dimanche lunes martes miércoles jueves
    viernes sábado domingo lunedì martedì mercoledì giovedì venerdì sabato domenica st nd rd th er of at
    um del t г 年 月 日 号 火 水 木 金 土 년 월 일 화 수 목 금 토 월요일 화요일 수요일 목요일 금요일
    토요일 일요일 m 一 二 三 四 五 六 周一 周二 周三 周四 周五 星期一 星期二 星期三 星期四 星期五
"""
_FILLER_STARTS = {
    fold(word[:n]) for word in _FILLERS.split() for n in range(min(2, len(word)), len(word) + 1)
}


def _months_by_start() -> dict[str, int]:
    months: dict[str, set[int]] = {}
    for number, line in enumerate(_MONTHS, 1):
        for word in line.split():
            for length in range(3, len(word) + 1):
                months.setdefault(fold(word[:length]), set()).add(number)
    return {start: numbers.pop() for start, numbers in months.items() if len(numbers) == 1}


_MONTH_STARTS = _months_by_start()

# Hours east of UTC. CST, IST and BST each name several zones, so they say no more than no zone does.
_WEST = {-4: "edt", -5: "est cdt", -6: "mdt", -7: "mst pdt", -8: "pst"}
_EAST = {1: "cet mez", 2: "cest mesz eet", 3: "eest", 8: "hkt sgt", 9: "jst kst", 10: "aest", 11: "aedt"}
ZONES = {zone: hours for hours, zones in ({0: "z utc gmt"} | _WEST | _EAST).items() for zone in zones.split()}
MORNING, AFTERNOON = ("am", "a.m.", "上午", "午前", "오전"), ("pm", "p.m.", "下午", "午後", "오후")

# Both patterns are for lower-case text, and are valid in Python and in polars.
CLOCK = (
    r"(?P<before>上午|下午|午前|午後|오전|오후)?\s*(?P<hour>[0-9]{1,2})(?::|[时時시]\s?)(?P<minute>[0-9]{1,2})[分분]?"
    r"(?:[: ]?(?P<korean>[0-9]{1,2})[秒초]|:(?P<second>[0-9]{1,2})(?:[.,:](?P<fraction>[0-9]+))?)?"
    r"\s*(?P<after>[ap]m\b|[ap]\.m\.)?"
    rf"\s*(?P<zone>(?:{'|'.join(ZONES)}|cst|ist|bst|msk|[ecp]t|uhr)\b)?"
    r"\s*(?:(?P<sign>[+-])(?P<east>[0-9]{1,2}?)(?::?(?P<east_minutes>[0-9]{2}))?\b)?"
    r"(?:\s*utc\b|\s*\([^()]*\)|\[[^\[\]]*\]|\s*[a-z]+/[a-z_/]+)?"
)
# 20240131 093000, 20240131T0930Z and 202401310930, whose clock needs its colons.
PACKED = (
    r"^([0-9]{8}[ t_-]?|[0-9]{4}[-./][0-9]{2}[-./][0-9]{2}[ t_])([0-9]{2})([0-9]{2})"
    r"(?:([0-9]{2})(?:[0-9]{3})?)?(z| ?[+-].*)?$"
)
BARE_HOUR = r" ([0-9]{1,2})[- ]?([ap]m)$"  # 2024-01-31 03-PM

_CLOCK, _PACKED = re.compile(CLOCK), re.compile(PACKED)
_EPOCH = re.compile(r"-?[0-9]{9,19}(\.[0-9]*)?|[0-9]\.[0-9]+e\+?(0?9|1[0-8])|[0-9]{8}\.0")
_PERIOD = re.compile(
    r"(?P<year>(?:1[789]|2[01])\d\d)(?:(?P<month>0[1-9]|1[0-2])|[-:/ ]?q(?P<quarter>[1-4]))?"
    r"|q(?P<first>[1-4])[-/ ]?(?P<last>\d{4})"
)
# Six digits are more often a share's code or a volume than a month.
_SMALL_NUMBER = re.compile(r"\s*-?\d{1,7}(\.\d+)?\s*")
_WORDS = re.compile(r"[0-9]+|[^\W0-9_]+")
_NO_YEAR = re.compile(
    r"\b(today|yesterday|ago|now|heute|gestern)\b|今天|今日|昨天|昨日|前天|刚刚|前$|전$|오늘|어제"
)


@functools.lru_cache(maxsize=32_768)
def readings(text: str) -> dict[str, date]:
    """Each date that `text` could be, by the order of its parts: "ymd", "dmy" or "mdy".

    A month, a quarter or a year gives its first day, under "month".
    """
    if period := _PERIOD.fullmatch(text):
        year, quarter = period["year"] or period["last"], period["quarter"] or period["first"]
        found = _date(year, 3 * int(quarter) - 2 if quarter else period["month"] or 1, "1")
        return {"month": found} if found else {}
    numbers, month = _parts(text)
    orders: dict[str, tuple[str, str | int, str]] = {}
    if month and len(numbers) == 2:
        day, year = numbers if len(numbers[0]) <= 2 else numbers[::-1]
        orders = {"ymd": (year, month, day)}
    elif len(numbers) == 1 and len(numbers[0]) == (4 if month else 8):
        digits = numbers[0]
        orders = {"month": (digits, month, "1")} if month else {"ymd": (digits[:4], digits[4:6], digits[6:])}
    elif not month and len(numbers) == 2 and re.fullmatch(r"\d{4}([-/]\d\d|m\d\d?|年\d+月)|\d\d/\d{4}", text):
        month_number, year = sorted(numbers, key=len)
        orders = {"month": (year, month_number, "1")}
    elif not month and len(numbers) == 3 and not re.search(r"\d\s+\d+[.,]\d", text):
        a, b, c = numbers
        orders = {"ymd": (a, b, c), "dmy": (c, b, a), "mdy": (c, a, b)}
    return {order: found for order, parts in orders.items() if (found := _date(*parts))}


def is_time(cell: str) -> bool:
    """Whether `cell` looks like a date, with or without a time of day, or like an epoch."""
    if not 6 <= len(cell) <= 100 or _SMALL_NUMBER.fullmatch(cell):
        return False
    return _is_time(cell)


@functools.lru_cache(maxsize=4096)  # the files of a folder share their dates
def _is_time(cell: str) -> bool:
    text = _plain(cell)
    if _EPOCH.fullmatch(text):
        return True
    packed = _PACKED.match(text)
    return bool(readings(packed[1] if packed else _CLOCK.sub(" ", text, count=1).strip()))


def is_month(cell: str) -> bool:
    """Whether `cell` could be a month in six digits, as 202401 is."""
    return len(text := cell.strip()) == 6 and text.isdigit() and bool(readings(text))


def has_clock(cell: str) -> bool:
    """Whether `cell`, if it is a time, gives the time of day."""
    text = _plain(cell[:100])
    return bool(_CLOCK.search(text) or _PACKED.match(text) or re.fullmatch(r"-?[0-9]{9,}(\.[0-9]*)?", text))


def is_clock(cell: str) -> bool:
    """Whether `cell` is a time of day alone."""
    return len(cell) < 40 and bool(_CLOCK.fullmatch(_plain(cell)))


def lacks_year(cell: str) -> bool:
    """Whether `cell` is a day without its year, or is counted from the day on which the page was saved."""
    text = _plain(cell[:100])
    numbers, month = _parts(_CLOCK.sub(" ", text, count=1))
    is_day = len(numbers) + bool(month) == 2 and all(len(number) <= 2 for number in numbers)
    return is_day or bool(_NO_YEAR.search(text))


@functools.lru_cache(maxsize=1024)
def _plain(cell: str) -> str:
    return re.sub(BARE_HOUR, r" \1:00 \2", unicodedata.normalize("NFKC", cell).strip().lower())


def _parts(text: str) -> tuple[list[str], int]:
    """The numbers in `text`, and its month if it is a word. Nothing if any word has no place in a date."""
    numbers, month = [], 0
    for word in _WORDS.findall(text):
        if word.isascii() and word.isdigit():
            numbers.append(word)
        elif fold(word) in _MONTH_STARTS:
            month = _MONTH_STARTS[fold(word)]  # the last one: "mar" can be a Tuesday
        elif fold(word) not in _FILLER_STARTS:
            return [], 0
    return numbers, month


def _date(year: str, month: str | int, day: str) -> date | None:
    if len(year) not in (2, 4) or len(day) > 2 or len(str(month)) > 2:
        return None
    full = int(year)
    if len(year) == 2:  # data is of the past
        full += 2000 if 2000 + full <= date.today().year + 1 else 1900
    try:
        return date(full, int(month), int(day)) if 1600 <= full < 2250 else None
    except ValueError:
        return None

"""Which columns of numbers beside a post are the user's own scores of it.

Likes, replies and later prices are gathered after a post was written. As inputs they would give the future
away, so only what can be a reading of the text is kept unasked.
"""

import re

import numpy as np
import pandas as pd

from hintfolio.arrays import Floats
from hintfolio.readers.provenance import Provenance

_SCORE = re.compile(
    r"senti|\btone|polarity|compound|bert|vader|llm|gpt|bullish|bearish|\b(pos|neg|neu)(itive|ative|tral)?\b"
    r"|relevance|subjectivity|novelty|\bstance|emotion|情感|情绪|감성"
)
_GATHERED_LATER = (
    r"lik(es?\b|ed|ecount)|dislike|(up|down)?vote|retweet|repost|repl(y|ies)|comment|view|follow|friend|favou?r"
    r"|share|quote|award|click|impression|engage|reaction|karma|gilded|controvers|subscri|popular|bookmark"
    r"|(counts?|metrics|ups|downs|rts?|num|n|rank|reads?|hits)\b"
)
_OF_PRICES = (
    r"price|return|change|volume|future|forward|fwd|next|target|profit|outcome"
    r"|(open|high|low|close|ret|pnl|alpha|move|chg|pct|car|label|y)\b"
)
_OF_THE_RECORD = (
    r"unnamed|time|date|created|updated|edited|retrieved|epoch|unix|user|author|latitude|longitude|coordinates"
    r"|bullish bearish"  # Eastmoney's code for a kind of post
    r"|(ids?|index|utc|ts|year|month|day|hour|geo|lat|lon|lng)\b"
)
_NO_SCORE = re.compile(
    rf"\b({_GATHERED_LATER}|{_OF_PRICES}|{_OF_THE_RECORD})|阅读|评论|点赞|转发|涨跌|收盘|조회|추천"
)


def score_columns(posts: pd.DataFrame) -> list[str]:
    """The scores in any frame of posts, whether `read_posts` made it or the user did."""
    asked = Provenance.of(posts).options.get("scores", ())
    numeric = posts.drop(columns=["time", "symbol", "text"], errors="ignore").select_dtypes("number")
    return [
        str(name)
        for name, values in numeric.items()
        if name in asked or is_score(str(name), values.to_numpy(float, na_value=np.nan))
    ]


def is_score(name: str, values: Floats) -> bool:
    known = values[np.isfinite(values)]
    if not len(known) or not may_be_score(name) or np.abs(known).max() > 1000:
        return False
    # Reddit's `score` counts votes, so whole numbers need a clearer name, or to be signs.
    is_signs = np.abs(known).max() == 1 and known.min() < 0
    return is_named_as_score(name) or is_signs or bool((known % 1).any())


def may_be_score(name: str) -> bool:
    words = _words(name)
    # "sentiment_label" and "comment_tone" speak of the text, where "label" and "comments" do not.
    plain = re.sub(r"\b(label|comment|index)\b", "", words) if _SCORE.search(words) else words
    return bool(words) and not _NO_SCORE.search(plain)


def is_named_as_score(name: str) -> bool:
    return bool(_SCORE.search(_words(name)))


def _words(name: str) -> str:
    """`name` in lower case, with a space wherever a word or a number ends."""
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z][a-z]|ID|\d)", " ", name).lower().strip()

"""What columns are called, in the main European and Asian languages. Earlier names are preferred."""

import functools
import re
import unicodedata

from hintfolio.readers.cells import Columns, RawTable

_NAMES = {
    "time": """
        created_utc, created_at, post_publish_time, publish_time, published_at, published_utc,
        time_published, publish_date, published_date, pub_date, published, posted_at, post_time, post_date,
        created_time, create_time, creation_date, date_created, tweet_created_at, tweet_created,
        legacy.created_at, record.created_at, content.pub_date, created_at.$date, provider_publish_time,
        posted, datetime, datetime_utc, date_utc, date, trade_date, trading_date, trading_day,
        observation_date, time_period, quote_date, price_date, as_of_date, business_date, exchange_date,
        dates, open_time, time_open, start_time, local_time, gmt_time, utc_time, time_utc, timestamp,
        timestamp_utc, timestamp_ms, time, created, dtyyyymmdd, yyyymmdd, ts_event, ts, unix, unix_time,
        unix_timestamp, epoch, date_unixtime, utc, day, obs, period, dt, dlycaldt, datadate, trddt, date1,
        trad_dt, seendate, window_start, snapped_at, datum, zeitpunkt, zeitstempel, handelstag, fecha,
        fecha_hora, data, dato, päivämäärä, tarih, séance, дата, ημερομηνία, tanggal, ngày, วันที่,
        发布时间, 发帖时间, 发表时间, 评论时间, 發布時間, 發文時間, 日期, 交易日期, 交易日, 交易时间, 日付,
        年月日, 日時, 投稿日時, 日付け, 작성일, 작성일시, 작성시간, 등록일, 날짜, 일자, 일시, 거래일, zeit,
        uhrzeit, heure, hora, ora, tijd, tid, czas, godzina, saat, время, 时间, 時間, 時刻, 시간, 시각,
        hour, minute, start""",
    "symbol": """
        symbol, ticker, symbols, tickers, ticker_symbol, stock_symbol, stock_ticker, ts_code, stock_code,
        stockbar_code, stkcd, tckr_symb, secid, cashtags, tic, ric, sym, instrument, pair, currency_pair,
        asset, stock, security, code, symbols.symbol, symbol.symbol, entities.symbols.text,
        entities.cashtags.tag, stocks.name, ticker_sentiment.ticker, related_tickers, related, kürzel,
        símbolo, symbole, titolo, ativo, walor, sembol, тикер, 股票代码, 证券代码, 代码, 股票代號,
        證券代號, 股票代碼, 代號, 銘柄コード, 証券コード, コード, 종목코드, 티커, isin, wkn, permno,
        股票名称, 股票, 銘柄, 銘柄名, 종목명, 종목, stock_name, index_name, series_id, name, key, level_1""",
    "open": """
        open, open_price, opening_price, opening, px_open, price_open, opnprc, dlyopen, opn_pric, open_prc,
        prcod, eröffnung, eröffn, eroeffnung, eröffnungskurs, erster, erster_kurs, apertura, abertura,
        ouverture, ouv, opening_koers, openingskoers, premier, otwarcie, öppen, öppning, åpning, åbning,
        açılış, открытие, откр, pembukaan, mở_cửa, 开盘, 开盘价, 開盤, 開盤價, 開市, 始値, 시가, 오픈,
        bid_open, open_bid, mid_o, bid_o""",
    "high": """
        high, high_price, highest, px_high, price_high, hiprc, dlyhigh, hgh_pric, high_1, askhi, prchd,
        max, maximum, hoch, tageshoch, höchstkurs, máximo, máxima, massimo, plus_haut, haut, hoog,
        najwyższy, maks, högst, högsta, høy, høj, yüksek, максимум, макс, tertinggi, cao_nhất, 最高,
        最高价, 最高價, 高, 高値, 고가, bid_high, high_bid, mid_h, bid_h""",
    "low": """
        low, low_price, lowest, px_low, price_low, loprc, dlylow, lw_pric, low_1, bidlo, prcld, min,
        minimum, tief, tagestief, tiefstkurs, mínimo, mínima, plus_bas, bas, laag, najniższy, lägst,
        lägsta, lav, düşük, минимум, мин, terendah, thấp_nhất, 最低, 最低价, 最低價, 低, 安値, 저가,
        bid_low, low_bid, mid_l, bid_l""",
    "close": """
        close, close_close_price_adjusted_for_splits, close_last, close_price, closing_price, closing,
        px_last, price_close, clsprc, cls_pric, trdprc_1, prccd, prccm, prc, dlyprc, mthprc, schluss,
        schlusskurs, cierre, fechamento, clôture, clot, fermeture, chiusura, slot, slotkoers, zamknięcie,
        stängning, slutkurs, sluttkurs, lukkekurs, kapanış, закрытие, penutupan, đóng_cửa, 收盘, 收盘价,
        收盤, 收盤價, 收市, 終値, 종가, last, last_price, settle, settlement, settlement_price, price,
        zuletzt, letzter, kurs, preis, último, última, precio, preço, dernier, cours, prix, prezzo,
        laatste, koers, ostatnio, cena, senaste, şimdi, son, fiyat, цена, курс, terakhir, lần_cuối, 价格,
        最新价, 單位淨值, 单位净值, 価格, 基準価額, 현재가, 가격, nav, nav_per_share, mid, rate,
        exchange_rate, obs_value, value, wert, valor, valeur, bid_close, close_bid, mid_c, bid_c""",
    "adjusted": """
        adj_close,
        adj_close_adjusted_close_price_adjusted_for_splits_and_dividend_and_or_capital_gain_distributions,
        adjusted_close, close_adj, close_adjusted, adjusted, adj_close_price, adjusted_closing_price,
        adj_price, adjusted_price, adjustment_close, bereinigter_schlusskurs, adj_schluss, cierre_ajustado,
        fechamento_ajustado, clôture_ajustée, cours_de_clôture_ajusté, chiusura_aggiustata, 复权收盘价,
        后复权收盘价, 前复权收盘价, 調整後終値, 終値調整値, 수정종가""",
    "volume": """
        volume, tickvol, tick_volume, vol, total_volume, px_volume, volume_traded, shares_traded,
        volume_from, total_traded_quantity, tottrdqty, ttl_trd_qnty, ttl_tradg_vol, number_of_shares,
        dlyvol, acvol_uns, cshtrd, no_of_shares, real_volume, stück, stücke, stuecke, volumen, volumi,
        wolumen, wol, volym, hacim, hac, объём, объем, khối_lượng, kl, 成交量, 交易量, 总手, 成交股數,
        出来高, 売買高, 거래량""",
    "carry": "carry",
    "factor": """
        adj_factor, adjustment_factor, adjust_factor, back_adjust_factor, cum_adj_factor, hfq_factor,
        price_adjustment_factor, cumulative_adjustment_factor, split_factor, split_ratio,
        split_coefficient, 复权因子, 后复权因子, 前复权因子, 累计复权因子""",
    "divisor": "cfacpr, dlycumfacpr, mthcumfacpr, ajexdi, ajexm, qfq_factor",
    # Numbers that come with prices, and are never a symbol's price.
    "other": """
        index, id, no, row, level_0, dividends, dividend, stock_splits, splits, capital_gains, change, chg,
        pct_change, var, return, returns, ret, log_return, daily_return, daily_returns, daily_change,
        percent_change, change_pct, change_percent, open_interest, openint, spread, turnover, amount,
        market_cap, shares_outstanding, year, month, weekday, bid, ask""",
    "text": """
        note_tweet.text, extended_tweet.full_text, legacy.full_text, record.text, full_text, text, body,
        selftext, raw_content, post_content, content, contents, message, tweet, tweet_text, post_text,
        comment_text, comment, post, summary, description, content.summary, inhalt, beitrag, nachricht,
        kommentar, texto, mensaje, contenido, texte, contenu, testo, tekst, treść, текст, сообщение, 内容,
        评论内容, 帖子内容, 正文, 微博正文, 新闻内容, 评论, 內容, 內文, 本文, コメント, 投稿内容, 내용,
        본문, 댓글""",
    "title": """
        title, post_title, headline, headline_text, headlines, article_title, content.title, header,
        subject, titel, überschrift, schlagzeile, título, titular, titre, titolo_notizia, tytuł, заголовок,
        标题, 帖子标题, 新闻标题, 標題, タイトル, 見出し, 제목""",
    "id": "id_str, id, tweet_id, post_id, message_id, comment_id, status_id",
    "position": "position, positions, target_position, exposure, allocation, signal, signals",
    "weight": "weight, weights, target_weight, portfolio_weight",
    "score": "score",
    "arm": "arm",
}
# Roles in the other kinds of file. COST, SIZE and TYPE can be tickers, so a price file does not know them.
_OTHER_NAMES = {
    "permanent": "permno, lpermno, permaticker, gvkey",  # a security's number, which outlasts its tickers
    "period": """
        period_end, period_ending, period_end_date, fiscal_date_ending, quarter_end, month_end, mthcaldt,
        yyyymm, year_month, month, quarter, yyyyq, year, 报告期, 月份, 年月, 年份""",
    "zone": "tz, timezone, time_zone, zone, exchange_timezone, exchange_timezone_name",
    "vague_factor": "factor, adjustment, adj",
    "edited": """
        edited_unixtime, edited_utc, edited.ts, edited,
        edited_at, edited_on, edited_timestamp, timestamp_edited,
        edit_date, edit_time, last_edited, last_edited_at, last_edit_date, modified_at, date_modified,
        modified, last_modified, updated_at, updated_utc, updated, last_updated, is_edited, edited_time,
        edited_date, last_edit, last_edit_time, last_edited_time, modified_time, modified_date,
        modified_utc, last_modified_at, update_time, updated_time, updated_date, last_update, 编辑时间,
        修改时间, 수정일""",
    "known_at": """
        known_at, available_at, release_date, released, released_at, realtime_start, publication_date,
        announcement_date, ann_date, reported_date, filing_date, filed, rdq, 公告日期""",
    "return": """
        return, returns, ret, net_return, total_return, daily_return, daily_returns, monthly_return,
        monthly_returns, strategy_return, strategy_returns, log_return, dlyret, mthret, pct_chg,
        pct_change, rendite, rendement, 收益率, 涨跌幅""",
    "worth": "nav, net_asset_value, equity, portfolio_value, account_value, balance, 累计净值, 净值",
    "holding": "holding",
    "entry": "open_date, entry_time, entry_date, entry_timestamp, date_open, opened_at, open_time",
    "exit": "close_date, exit_time, exit_date, exit_timestamp, date_close, closed_at, close_time",
    "entry_price": "open_rate, entry_price, avg_entry_price, open_price",
    "exit_price": "close_rate, exit_price, avg_exit_price, close_price",
    "side": "is_short, direction, trade_direction, side, long_short, market_pos, type",
    "units": "units, quantity, qty, shares, contracts, held, holding, position, lots, size, amount, 数量",
    "cost": "cost, costs, cost_bp, cost_bps, trading_cost, fee",
    "group": "group, sector, asset_class, class, industry, category",
    "name": "name, names, company, company_name, security_name, long_name, full_name, 名称, 股票名称, 종목명",
    "multiplier": "multiplier, contract_multiplier, point_value, point_size, contract_size",
    "price": "price, last_price",
    "word": "word, words, term, phrase, token, keyword, wort, 词, 词语, 単語, 단어",
    "claim": "claim, sentiment, polarity, sign, direction, tone, kind, label, score, weight, value, category",
    "other_word": "other, other_word, second_word, partner",
    "positive": "positive, positiv, bullish",
    "negative": "negative, negativ, bearish",
}
# Shares in China and Korea have codes of six digits, and spreadsheets drop the leading zeros.
_SIX_DIGIT_CODES = "stockbar_code, stock_code, stkcd, 股票代码, 证券代码, 代码, 股票, 종목코드"


@functools.lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """`name` without case, accents, signs, a unit in brackets or a leading count: "4. Close ($)" is close."""
    plain = unicodedata.normalize("NFKD", name[:200]).casefold().replace("ı", "i")
    bare = re.sub(r"(?<=.)[(\[][^()\[\]]*[)\]]|^\s*\d+\.\s", "", plain)
    return "".join(filter(str.isalnum, bare))


_RANKS = {
    role: {fold(name): rank for rank, name in enumerate(names.split(","))}
    for role, names in (_NAMES | _OTHER_NAMES).items()
}
_KNOWN = {name for role in _NAMES for name in _RANKS[role]}


def plays(name: str, *roles: str) -> bool:
    """Whether `name` is a name for one of `roles`."""
    return any(fold(name) in _RANKS[role] for role in roles)


def is_known(name: str) -> bool:
    return fold(name) in _KNOWN


def ranked(names: list[str], role: str) -> list[int]:
    """The places of the `names` that mean `role`, the preferred first."""
    ranks = _RANKS[role]
    return [
        place for _, place in sorted((ranks[fold(n)], i) for i, n in enumerate(names) if fold(n) in ranks)
    ]


def find(table: RawTable, role: str, columns: Columns) -> int | None:
    """The place of the column that plays `role`: the user's choice, or else the best name in use."""
    if role in columns:
        return table.named(columns[role])
    taken = set(map(table.named, columns.values()))
    places = [place for place in ranked(table.names, role) if place not in taken]
    filled = [place for place in places if table.column(place).null_count() < len(table)]
    return next(iter(filled or places), None)


def is_heading(name: str) -> bool:
    """Whether `name` usually heads a column of an undated list, beside its symbols or words."""
    return plays(name, "cost", "group", "name", "multiplier", "price", "units", "claim", "other_word")


def is_counter(name: str) -> bool:
    """Whether `name` is what pandas or R call their column of row numbers."""
    return bool(re.fullmatch(r"|unnamed\d+|indexlevel\d+", fold(name)))


def is_vague(name: str) -> bool:
    """Whether `name` heads a person, a status or a serial number as often as a symbol."""
    return fold(name) in ("name", "security", "key", "level1")


def has_six_digit_codes(name: str) -> bool:
    return fold(name) in map(fold, _SIX_DIGIT_CODES.split(","))


def is_clock(name: str) -> bool:
    """Whether `name` is one for the time of day, beside a date."""
    return fold(name) in ("time", "zeit", "uhrzeit", "heure", "hora", "время", "时间", "時間", "時刻")


def says_utc(name: str) -> bool:
    """Whether a time column's name gives its zone, as "Gmt time" and "Date (UTC)" do."""
    return bool(re.search(r"(?<![a-z])(utc|gmt)(?![a-z]|\s*[+-]\s*\d)", name.lower()))


def says_adjusted(name: str) -> bool:
    return bool(re.search("adj|ajust|bereinigt|复权|調整|수정", name.lower()))


def is_signed_price(name: str) -> bool:
    """Whether `name` is CRSP's close, whose minus sign marks the midpoint of a day with no trade."""
    return fold(name) in ("prc", "dlyprc", "mthprc", "altprc")

import numpy as np
import pytest

from hintfolio.datasets import simulate_board
from hintfolio.datasets.board import DOWN_WORDS, UP_WORDS


@pytest.mark.parametrize(("words", "rule", "drift"), [(0, 0, 0), (0.5, 0, 0), (0, 0.3, -0.5)])
def test_the_planted_effects_have_the_chosen_size(words, rule, drift):
    prices, posts = simulate_board(4000, words=words, rule=rule, drift=drift, posts_per_day=40)
    closes = (prices["time"] + np.timedelta64(16, "h")).dt.tz_localize("America/New_York")
    tone = posts["text"].str.count("|".join(UP_WORDS)) - posts["text"].str.count("|".join(DOWN_WORDS))
    mood = np.sign(np.bincount(closes.searchsorted(posts["time"], side="right"), tone, 4000))
    busy = np.where(prices["volume"] > prices["volume"].rolling(10).mean().shift(), 1, -1)
    moves = np.log(prices["close"] / prices["open"])[1:] / 0.015
    fitted = np.linalg.lstsq(np.column_stack([mood, busy, np.ones(4000)])[:-1], moves)[0]
    np.testing.assert_allclose(fitted, [words, rule, drift / 252 / 0.015], atol=0.05)


def test_a_seed_gives_one_board_and_more_symbols_extend_it():
    (prices, posts), (more_prices, more_posts) = simulate_board(60), simulate_board(60, 3)
    assert more_prices.query("symbol == 'SIM1'").reset_index(drop=True).equals(prices)
    assert more_posts.query("symbol == 'SIM1'").reset_index(drop=True).equals(posts)
    assert not simulate_board(60, seed=1)[0].equals(prices)

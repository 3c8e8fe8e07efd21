import pandas as pd

import hintfolio as hf
from hintfolio.data.dataset import Data


def test_instruments_are_known_before_the_posts_are_filed():
    prices = hf.datasets.simulate_market(30, symbols=2)
    instruments = pd.DataFrame({"symbol": ["SIM1", "SIM2"], "name": ["Acme", "Bolt"]})
    posts = pd.DataFrame({"time": [pd.Timestamp("2000-01-20 15:00Z")], "text": "Bolt wins an order"})
    settings = {"end": None, "accept": (), "vocabulary": True, "run": lambda jobs, _: [job() for job in jobs]}
    first, second = Data.of(prices, posts, "XNYS", instruments=instruments, **settings).markets
    assert first.board is None
    assert second.board.posts.sum() == 1

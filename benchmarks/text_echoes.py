"""How often posts that only echo the price are credited, where the prices do trend.

python -m benchmarks.text_echoes
"""

import numpy as np
import pandas as pd

import hintfolio as hf
from benchmarks.peers import show
from hintfolio.datasets import simulate_board

SIZES = np.array(["crash", "dip", "flat", "gain", "surge"])
# From log returns, date x symbol, the word that each bar's post ends with.
ECHOES = {
    "the bar's sign": lambda moves: np.where(moves > 0, "green", "red"),
    "the size of the move": lambda moves: SIZES[np.digitize(moves, [-0.015, -0.007, 0.007, 0.015])],
    "the week's trend": lambda moves: np.where(moves.rolling(5, 1).sum() > 0, "green", "red"),
    "three days' trend": lambda moves: np.where(moves.rolling(3, 1).sum() > 0, "green", "red"),
    "a moving average": lambda moves: np.where(
        moves.cumsum() > moves.cumsum().rolling(10, 1).mean(), "above", "below"
    ),
}


def echoing_board(echo, symbols, seed, days=750, chatter=3):
    """Each move is 0.1 of the last, 0.06 of the one before, and so on. A post is chatter and the echo."""
    rng = np.random.default_rng(seed)
    dates = simulate_board(days, posts_per_day=0.01)[0]["time"]
    moves, trend = rng.normal(0, 0.01, (days, symbols)), np.zeros(symbols)
    for row in moves:
        row += 0.1 * trend
        trend = 0.6 * trend + row
    moves = pd.DataFrame(moves, dates).add_prefix("S")
    texts = pd.DataFrame(np.asarray(ECHOES[echo](moves)), moves.index, moves.columns).stack()
    for _ in range(chatter):
        texts = pd.Series(rng.integers(200, size=len(texts)), texts.index).map("w{} ".format) + texts
    posts = texts.rename_axis(["time", "symbol"]).rename("text").reset_index()
    return np.exp(moves.cumsum()), posts.assign(
        time=(posts["time"] + pd.Timedelta("16h")).dt.tz_localize("UTC")
    )


def posts_verdict(board, learner):
    trading = hf.Trading(fill="close")
    study = hf.Study(
        board[0], posts=board[1], calendar="XNYS", learner=learner, trading=trading, accept="too-good"
    )
    return study.run().verdicts["posts"].label


def measure(runs=100):
    """The shares of runs in which the posts are said to help, and to hurt."""
    figures = {}
    for echo in ECHOES:
        for symbols in (1, 10):
            boards = [echoing_board(echo, symbols, seed) for seed in range(runs)]
            for name, learner in {"MaxEnt": hf.MaxEnt(), "Tone": hf.Tone()}.items():
                labels = np.array([posts_verdict(board, learner) for board in boards])
                for label in ("helps", "hurts"):
                    figures[f"{echo}, {symbols}, {name}: {label}"] = np.mean(labels == label)
    return figures


def main():
    show(measure())


if __name__ == "__main__":
    main()

import numpy as np

import hintfolio as hf


def spans(schedule, **bounds):
    windows = schedule.windows(**{"origin": 2, "bars": 20, "delay": 1, **bounds})
    return [(w.train.start, w.train.stop, w.test.start, w.test.stop) for w in windows]


def test_a_rolling_window():
    assert spans(hf.WalkForward(10, 3)) == [(2, 12, 12, 15), (5, 15, 15, 18), (8, 18, 18, 20)]


def test_a_return_that_has_not_ended_does_not_train():
    assert spans(hf.WalkForward(10, 8), delay=2) == [(2, 11, 12, 20)]


def test_an_expanding_window_stops_growing_at_its_longest():
    schedule = hf.WalkForward(10, 3, expanding=True, longest=14)
    assert spans(schedule) == [(2, 12, 12, 15), (2, 15, 15, 18), (4, 18, 18, 20)]


def test_a_later_start_moves_no_window():
    assert spans(hf.WalkForward(10, 3), start=16) == spans(hf.WalkForward(10, 3))[1:]


def test_growth_keeps_the_work_linear():
    schedule = hf.WalkForward(500, 126, expanding=True, growth=0.15)
    for bars in (5_000, 500_000):
        assert np.sum([stop - start for start, stop, *_ in spans(schedule, bars=bars)]) < 8 * bars

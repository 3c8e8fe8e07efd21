"""The network kernel against a plain NumPy twin, and the twin's loss against finite differences."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from hintfolio.errors import InputError
from hintfolio.hints.examples import Examples, Lesson
from hintfolio.learners.net import kernel, packing
from hintfolio.learners.net.network import initial_weights, predict, train
from hintfolio.learners.net.passes import BLOCK

OBJECTIVES = ["return", "squared", "logistic", "linear"]


def twin_layers(weights, inputs, hidden):
    """One member's hidden activations, and its output before any tanh."""
    first = weights[: -hidden - 1].reshape(-1, hidden)
    units = np.tanh(inputs @ first[:-1] + first[-1])
    return units, units @ weights[-hidden - 1 : -1] + weights[-1]


def twin_predict(weights, inputs, hidden, linear=False):
    output = twin_layers(weights, inputs, hidden)[1]
    return output if linear else np.tanh(output)


def tables_of(lessons, epoch):
    chosen = [
        (lesson.tables[epoch % len(lesson.tables)], lesson.weight) for lesson in lessons if lesson.tables
    ]
    return [(table, weight) for table, weight in chosen if len(table)]


def twin_loss(weights, inputs, targets, *, hidden, objective, costs, lessons, epoch=0):
    model = partial(twin_predict, weights, hidden=hidden, linear=objective == "linear")
    y = model(inputs)
    if objective == "return":
        loss = (costs[1:] @ np.sqrt(np.diff(y) ** 2 + 1e-4) - y @ targets) / len(y)
    elif objective == "logistic":
        loss = -np.mean(np.log((1 + targets * y) / 2))
    else:
        loss = np.mean((y - targets) ** 2)
    return loss + sum(
        weight * np.mean(table.distance(model) ** 2) for table, weight in tables_of(lessons, epoch)
    )


def twin_gradient(weights, inputs, targets, *, hidden, objective, costs, lessons, epoch):
    linear = objective == "linear"
    model = partial(twin_predict, weights, hidden=hidden, linear=linear)

    def backward(x, slopes):
        units, output = twin_layers(weights, x, hidden)
        slopes = slopes if linear else slopes / np.cosh(output) ** 2
        inner = np.outer(slopes, weights[-hidden - 1 : -1]) * (1 - units**2)
        return np.concatenate([(x.T @ inner).ravel(), inner.sum(axis=0), slopes @ units, [slopes.sum()]])

    y = model(inputs)
    if objective == "return":
        pulls = costs[1:] * np.diff(y) / np.sqrt(np.diff(y) ** 2 + 1e-4)
        slopes = np.r_[0, pulls] - np.r_[pulls, 0] - targets
    else:
        slopes = -targets / (1 + targets * y) if objective == "logistic" else 2 * (y - targets)
    gradient = backward(inputs, slopes / len(y))
    for table, weight in tables_of(lessons, epoch):
        value = table.a * model(table.first) + table.b * model(table.second)
        slopes = 2 * weight * (value - np.clip(value, table.low, table.high)) / len(table)
        gradient += backward(table.first, table.a * slopes) + backward(table.second, table.b * slopes)
    return gradient


def twin_train(weights, *, epochs, rate=0.01, decay=0.02, **job):
    mean = square = 0
    for step in range(1, epochs + 1):
        gradient = twin_gradient(weights, **job, epoch=step - 1) + decay * weights
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        weights = weights - rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
    return weights


def kernel_gradient(weights, inputs, targets, *, hidden, objective, costs, lessons, epoch=0):
    shape = packing.shape_of(inputs, hidden, objective == "linear")
    packed = packing.pack_weights(weights[None], shape, hidden, np.float32)
    loss = packing.pack_loss(inputs, targets, shape, objective, costs, lessons)
    work = kernel.workspace_for(packed, shape, loss)
    kernel.descend(packed, shape, loss, work, epoch + 1, 0.0, 0 * packed)
    return packing.unpack_weights(work.gradient, shape, hidden)[0]


def claims(inputs, rng):
    """One table of each kind."""
    short, long = (rng.normal(size=(rows, inputs.shape[1])) for rows in (7, 2 * len(inputs) + 300))
    edges = rng.uniform(-0.5, 0.5, len(long))
    return {
        "odd": Examples(inputs, -inputs, 1, 1),
        "invariant": Examples(inputs, inputs[:, ::-1] * 0.5, 1, -1),
        "rising": Examples(long, long[::-1], 1, -1, -np.inf, 0),
        "falling": Examples(long, long[::-1], 1, -1, 0, np.inf),
        "range": Examples(short, short, 1, 0, -0.05, 0.1),
        "noise": Examples(inputs, -inputs, 1, 1).noise(rng),
        "bounds by row": Examples(long, -long, 0.7, -2, np.where(edges < 0, -np.inf, edges), edges + 0.1),
        "one array twice": Examples(short, short, 1, 0.5, 0.3, 0.3),
        "empty": Examples(short[:0], short[:0], 1, 1),
    }


def make_job(objective="return", rows=300, columns=5, hidden=6, members=1):
    """Starting weights, and a job with tables of every kind that cycle at different lengths."""
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(rows, columns))
    targets = inputs[:, 0] + rng.normal(size=rows)
    costs = np.where(np.arange(rows) % 100, rng.uniform(0, 0.2, rows), 0)
    tables = tuple(claims(inputs, rng).values())
    job = {
        "inputs": inputs,
        "targets": np.sign(targets) if objective == "logistic" else targets,
        "hidden": hidden,
        "objective": objective,
        "costs": costs,
        "lessons": [Lesson(tables[:1]), Lesson(tables[1:3], 0.5), Lesson(()), Lesson(tables[2:], 2.0)],
    }
    return initial_weights(rng, members, columns, hidden), job


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("kind", claims(np.ones((1, 1)), np.random.default_rng(0)))
def test_gradient_matches_finite_differences(objective, kind):
    (weights,), job = make_job(objective)
    rng = np.random.default_rng(1)
    weights += rng.normal(0, 0.2, len(weights))
    job["lessons"] = [Lesson((claims(job["inputs"], rng)[kind],), 3.0)]
    steps = np.eye(len(weights)) * 1e-6
    expected = [
        (twin_loss(weights + step, **job) - twin_loss(weights - step, **job)) / 2e-6 for step in steps
    ]
    gradient = kernel_gradient(weights, **job)
    np.testing.assert_allclose(gradient, expected, atol=2e-5, rtol=2e-5)
    taught = np.abs(gradient - kernel_gradient(weights, **job | {"lessons": []})).max()
    assert taught == 0 if kind == "empty" else taught > 1e-3


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize(
    ("rows", "columns", "hidden"),
    [
        (1, 1, 1),
        (2, 3, 4),
        (63, 2, 3),
        (64, 21, 8),
        (BLOCK - 1, 4, 5),
        (BLOCK, 5, 64),
        (2 * BLOCK - 1, 7, 2),
        (2 * kernel.STRETCH + 9, 5, 4),
    ],
)
def test_gradient_matches_the_twin_at_the_edges_of_strips_and_blocks(objective, rows, columns, hidden):
    (weights,), job = make_job(objective, rows, columns, hidden)
    for epoch in range(8):
        expected = twin_gradient(weights, **job, epoch=epoch)
        np.testing.assert_allclose(
            kernel_gradient(weights, **job, epoch=epoch), expected, atol=2e-5, rtol=2e-5
        )


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("options", [{}, {"rate": 0.003, "decay": 0.2}, {"decay": np.linspace(0.1, 0, 43)}])
def test_training_matches_the_twin(objective, options):
    start, job = make_job(objective, members=2)
    trained = train(start, **job, epochs=150, **options)
    expected = [twin_train(weights, **job, epochs=150, **options) for weights in start]
    assert np.abs(trained - start).max() > 0.1
    np.testing.assert_allclose(trained, expected, atol=5e-4)


def test_no_costs_are_costs_of_zero_and_the_first_row_is_free():
    start, job = make_job()
    first_only = np.r_[5.0, np.zeros(299)]
    free, charged = (train(start, **job | {"costs": costs}, epochs=9) for costs in (None, first_only))
    np.testing.assert_array_equal(free, charged)


@pytest.mark.parametrize("rows", [300, 3000])
def test_a_member_does_not_depend_on_its_committee_or_on_threads(rows):
    start, job = make_job(rows=rows, members=7)
    together = train(start, **job, epochs=20)
    with ThreadPoolExecutor(3) as pool:
        apart = list(pool.map(partial(train, **job, epochs=20), np.split(start, [1, 3])))
    np.testing.assert_array_equal(np.vstack(apart), together)


def test_a_broken_member_does_not_infect_the_others():
    start, job = make_job(members=3)
    sound = train(start, **job, epochs=10)
    start[1] = np.nan
    trained = train(start, **job, epochs=10)
    assert np.isnan(trained[1]).all()
    np.testing.assert_array_equal(trained[::2], sound[::2])


def test_the_memory_layout_of_arguments_changes_nothing_and_compiles_nothing():
    start, job = make_job()
    job["lessons"] = []
    inputs = job.pop("inputs").astype(np.float32).astype(float)
    shifted = np.r_[0, inputs.ravel()][1:].reshape(inputs.shape)
    frozen = np.broadcast_to(inputs, inputs.shape)
    expected = train(start, inputs, **job, epochs=10)
    for layout in shifted, frozen, np.asfortranarray(inputs), inputs.astype(np.float32):
        np.testing.assert_array_equal(train(start, layout, **job, epochs=10), expected)
        np.testing.assert_array_equal(predict(start, layout, hidden=6), predict(start, inputs, hidden=6))
    assert [len(loop.signatures) for loop in (kernel.descend, kernel.score, packing._copy)] == [1, 1, 1]
    assert inputs.flags.writeable
    assert job["targets"].flags.writeable


def test_shared_arrays_are_packed_once_and_an_unused_side_not_at_all():
    _, job = make_job()
    inputs, mirrored = job["inputs"], -job["inputs"]
    odd = Examples(inputs, mirrored, 1, 1)
    tables = (odd, odd.opposite(), Examples(np.full_like(inputs, np.nan), mirrored, 0, 1))
    shape = packing.shape_of(inputs, 6, False)
    one, all_three = (
        packing.pack_loss(inputs, job["targets"], shape, "return", None, [Lesson(some)])
        for some in (tables[:1], tables)
    )
    np.testing.assert_array_equal(one.pool, all_three.pool)
    assert one.tables["first"][0] == 0


def test_weights_that_decay_end_at_zero_and_never_denormal():
    start, job = make_job()
    trained = train(start, **job | {"targets": np.zeros(300), "costs": None, "lessons": []}, epochs=3000)
    assert np.abs(trained).max() < 1e-3
    assert np.abs(trained[trained != 0]).min(initial=1) >= 0.99 * kernel.LEAST_WEIGHT


@pytest.mark.parametrize("linear", [False, True])
def test_scores_match_the_twin_whatever_comes_with_them(linear):
    weights, job = make_job(members=3)
    inputs = job["inputs"] * np.geomspace(0.01, 1e4, 300)[:, None]
    score = partial(predict, hidden=6, linear=linear)
    scores = score(weights, inputs)
    np.testing.assert_allclose(scores, [twin_predict(w, inputs, 6, linear) for w in weights], atol=1e-5)
    for rows in slice(0), slice(1), slice(5, 70), slice(299, None):
        np.testing.assert_array_equal(score(weights[1:2], inputs[rows]), scores[1:2, rows])


def test_tanh_is_close_odd_and_bounded_and_keeps_nan():
    x = np.r_[np.linspace(0, 12, 100_001), 1e300, np.inf, np.nan][:, None]
    one_unit = partial(predict, np.array([[1.0, 0, 1, 0]]), hidden=1, linear=True)
    np.testing.assert_allclose(one_unit(x[:-2])[0], np.tanh(x[:-2, 0]), atol=1.1e-6, rtol=0)
    np.testing.assert_array_equal(one_unit(-x), -one_unit(x))
    assert np.nanmax(one_unit(x)) < 1
    assert np.isnan(one_unit(x)[0, -1])


def test_starting_weights_have_the_stated_spread_and_ignore_the_committee_size():
    many, few = (initial_weights(np.random.default_rng(0), members, 5, 4) for members in (5000, 2))
    np.testing.assert_array_equal(many[:2], few)
    np.testing.assert_allclose(many.var(axis=0), [0.3**2 / 6] * 24 + [1 / 4] * 4 + [0], rtol=0.1)


def test_shapes_that_do_not_fit_are_refused_before_the_kernel_reads_them():
    start, job = make_job()
    table, narrow = job["lessons"][0].tables[0], job["inputs"][:, :4]
    faults = [
        ({"hidden": 7}, "has 50 parameters"),
        ({"inputs": narrow[:, 0]}, "rows by one or more columns"),
        ({"targets": job["targets"][1:]}, "one value for each row"),
        ({"costs": job["costs"][1:]}, "one value for each row"),
        ({"lessons": [Lesson((replace(table, low=np.zeros(3)),))]}, "one value for each row"),
        ({"lessons": [Lesson((Examples(narrow, narrow, 1, 1),))]}, "same columns"),
        ({"objective": "square"}, 'Did you mean "squared"'),
    ]
    for fault, message in faults:
        with pytest.raises(InputError, match=message):
            train(start, **job | fault, epochs=1)


def test_the_narrowest_vectors_give_the_same_answers(tmp_path):
    """A CPU with no extensions has 4 lanes, as ARM has, and so another layout."""
    plain_cpu = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__, "-k", "twin"]
    done = subprocess.run(command, env=plain_cpu, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout

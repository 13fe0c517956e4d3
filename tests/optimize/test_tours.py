import csv
from itertools import permutations

import numpy as np
import pytest

from zhice.errors import LimitError, ZhiceError
from zhice.optimize import Cities, Stop, ants, great_circle, read_tsplib, tour
from zhice.optimize.colony import Colony

SQUARE = np.array([[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]])
POINTS = "DIMENSION: 2\nEDGE_WEIGHT_TYPE: {}\nNODE_COORD_SECTION\n1 0 0\n2 {}\nEOF"


def scattered(count, seed=0):
    return Cities.from_points(np.random.default_rng(seed).random((count, 2)))


@pytest.mark.parametrize("one_way", [False, True])
@pytest.mark.parametrize("size", [2, 3, 4, 5, 8])
def test_small_tours_are_the_shortest(size, one_way):
    rounds = np.array([(0, *rest) for rest in permutations(range(1, size))])
    for seed in range(5):
        d = np.random.default_rng(seed).integers(0, 30, (size, size))
        d = d if one_way else d + d.T
        found = tour(Cities(d), seed=seed)
        assert sorted(found.order) == list(range(size)) and found.order[0] == 0
        assert found.length == d[rounds, np.roll(rounds, -1, axis=1)].sum(axis=1).min()


@pytest.mark.parametrize("kind", ["as", "acs", "mmas"])
def test_python_and_compiled_ants_agree(kind):
    colonies = [Colony(scattered(20), kind, np.random.default_rng(1), ants=4) for _ in range(2)]
    for colony, walk in zip(
        colonies, [ants.generation.python, ants.generation.compiled], strict=True
    ):
        for _ in range(3):
            colony.iterate(walk)
    assert np.array_equal(colonies[0].best, colonies[1].best)
    assert np.allclose(colonies[0].trails, colonies[1].trails)


@pytest.mark.parametrize("kind", ["as", "acs", "mmas"])
def test_pheromone_helps_without_local_search(kind):
    settings = {"local_search": False, "beta": 2, "iterations": 300, "seed": 1}
    guided, blind = (tour(scattered(60), kind, alpha=alpha, **settings) for alpha in (1, 0))
    assert guided.length < blind.length
    assert guided.length < 1.12 * tour(scattered(60), seed=1).length


def test_public_optima(public_data):
    with (public_data / "tsplib" / "optima.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if int(row["cities"]) <= 280]
    for row in rows:
        cities = read_tsplib((public_data / "tsplib" / f"{row['name']}.tsp").read_text())
        found = tour(cities, target=int(row["optimum"]), iterations=3000, seed=1)
        assert found.length == int(row["optimum"]), row


def test_cities_at_one_place_and_ctrl_c():
    assert tour(Cities.from_points([(0, 0)] * 30 + [(3, 4)] * 30), seed=1).length == 10
    assert tour(Cities.from_points([(1, 1)] * 9), "as", seed=1).length == 0

    def interrupt(share):
        raise KeyboardInterrupt

    found = tour(scattered(30), progress=interrupt)
    assert found.stop is Stop.INTERRUPTED and sorted(found.order) == list(range(30))


@pytest.mark.parametrize(
    ("layout", "weights"),
    [
        ("UPPER_ROW", "1 2 3 4 5 6"),
        ("LOWER_COL", "1 2 3 4 5 6"),
        ("LOWER_ROW", "1 2 4 3 5 6"),
        ("UPPER_COL", "1 2 4 3 5 6"),
        ("LOWER_DIAG_ROW", "0 1 0 2 4\n0 3 5 6 0"),
        ("UPPER_DIAG_ROW", "0 1 2 3 0 4 5 0 6 0"),
        ("FULL_MATRIX", "99 1 2 3 1 99 4 5 2 4 99 6 3 5 6 99"),
    ],
)
def test_matrix_layouts(layout, weights):
    head = f"DIMENSION : 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {layout}\n"
    assert np.array_equal(read_tsplib(f"{head}EDGE_WEIGHT_SECTION\n{weights}").distances, SQUARE)


@pytest.mark.parametrize(
    ("kind", "distance"), [("EUC_2D", 5), ("CEIL_2D", 6), ("MAN_2D", 7), ("MAX_2D", 4), ("ATT", 2)]
)
def test_metrics(kind, distance):
    assert read_tsplib(POINTS.format(kind, "3 4.1")).distances[0, 1] == distance


def test_great_circles_and_drawing_from_distances_alone():
    assert great_circle(np.array([[0.0, 0]]), np.array([[77.0, 90]])) == pytest.approx(10007.56)
    x, y = tour(Cities(scattered(9).distances), seed=1).draw().lines[0][1:3]
    assert np.hypot(np.diff(x), np.diff(y)).sum() == pytest.approx(
        tour(scattered(9), seed=1).length
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "DIMENSION"),
        (POINTS.format("XRAY1", "1 1"), "EDGE_WEIGHT_TYPE must be"),
        (POINTS.format("EUC_2D", "1 x"), "line 5: expected numbers"),
        (POINTS.format("EUC_2D", "1 nan"), "line 5: expected numbers"),
        (POINTS.format("EUC_2D", "1"), "line 5: .* 2 coordinates"),
        (POINTS.format("EUC_2D", "1 1\n2 3 3"), "line 6: city 2 is listed twice"),
        (POINTS.format("EUC_2D", "1 1\n3 3 3"), "DIMENSION is 2, but .* has 3"),
        ("TYPE: CVRP\n" + POINTS.format("EUC_2D", "1 1"), "only TYPE"),
    ],
)
def test_bad_files(text, message):
    with pytest.raises(ZhiceError, match=message):
        read_tsplib(text)


def test_limits_and_bad_distances():
    with pytest.raises(LimitError):
        read_tsplib("DIMENSION: 99999999")
    with pytest.raises(ZhiceError, match="from b to a is -1"):
        Cities([[0, 1], [-1, 0]], "ab")

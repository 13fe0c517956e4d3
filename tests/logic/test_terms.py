import random

import pytest

from zhice import LimitError
from zhice.logic import compose, mgu, parse_term, show_term, substitute
from zhice.logic.index import PathIndex, Trie, members
from zhice.logic.ordering import Ordering
from zhice.logic.terms import match, unify


def random_term(rng, depth, names="xyz"):
    if not depth or rng.random() < 0.25:
        return rng.choice([*names, ("a",), ("b",)])
    symbol, arity = rng.choice([("f", 1), ("g", 2)])
    return (symbol, *(random_term(rng, depth - 1, names) for _ in range(arity)))


def test_the_unifier_is_fully_worked_out():
    sigma = mgu(parse_term("P(a, ?x, f(g(?y)))"), parse_term("P(?z, f(?z), f(?u))"))
    assert {v: show_term(t) for v, t in sigma.items()} == {"z": "a", "x": "f(a)", "u": "g(y)"}


@pytest.mark.parametrize(
    ("left", "right"),
    [("?x", "f(?x)"), ("P(?x, ?y)", "P(f(?y), f(?x))"), ("f(a)", "f(b)"), ("f(a)", "f(a, a)")],
)
def test_no_unifier(left, right):
    assert mgu(parse_term(left), parse_term(right)) is None


def test_every_unifier_is_an_instance_of_the_most_general():
    rng, unified = random.Random(1), 0
    for _ in range(5000):
        s, t = random_term(rng, 2), random_term(rng, 2)
        theta, sigma = {name: random_term(rng, 1, "") for name in "xyz"}, mgu(s, t)
        if sigma is not None:
            assert substitute(s, sigma) == substitute(t, sigma)
        if substitute(s, theta) == substitute(t, theta):
            unified += 1
            assert compose(sigma, theta) == theta
    assert unified > 50


def test_composition_is_one_substitution_after_the_other():
    rng = random.Random(2)
    for _ in range(300):
        first, second = ({v: random_term(rng, 2) for v in rng.sample("xyz", 2)} for _ in "12")
        term = random_term(rng, 3)
        assert substitute(term, compose(first, second)) == substitute(
            substitute(term, first), second
        )


def test_terms_that_double_at_each_level_unify_without_being_written_out():
    def doubling(x):
        return [("g", f"{x}{i}", f"{x}{i}") for i in range(60)]

    names = [f"{x}{i + 1}" for x in "xy" for i in range(60)]
    assert unify(("P", *names, "x60"), ("P", *doubling("x"), *doubling("y"), "y60"), {})


def test_a_very_deep_term_is_shown_and_is_unified_or_refused():
    deep = ("a",)
    for _ in range(50_000):
        deep = ("f", deep)
    assert show_term(deep).count("f(") == 50_000
    with pytest.raises(LimitError, match="nests deeper"):
        mgu("x", deep)


def test_the_indexes_agree_with_trying_every_term():
    rng = random.Random(3)
    stored = [random_term(rng, 4) for _ in range(200)]
    paths, trie = PathIndex(), Trie()
    for i, term in enumerate(stored):
        paths.add(term, 1 << i)
        trie.add(term, i)
    for _ in range(100):
        query = ("g", random_term(rng, 3, "uv"), random_term(rng, 2, "uv"))
        general = {i for i, term in enumerate(stored) if match(term, query, {})}
        special = {i for i, term in enumerate(stored) if match(query, term, {})}
        unifiable = {i for i, term in enumerate(stored) if unify(term, query, {})}
        assert {i for i, s in trie.matches(query) if substitute(stored[i], s) == query} == general
        assert general <= set(members(paths.find(query, True, False)))
        assert special <= set(members(paths.find(query, False, True)))
        assert unifiable <= set(members(paths.find(query, True, True)))


def test_the_ordering_is_total_on_ground_terms_and_kept_by_instances():
    rng = random.Random(4)
    compare = Ordering([((True, ("g", ("f", ("a",)), ("b",))),)]).compare
    for _ in range(2000):
        s, t = random_term(rng, 3), random_term(rng, 3)
        theta = {name: random_term(rng, 2, "") for name in "xyz"}
        a, b = substitute(s, theta), substitute(t, theta)
        assert compare(s, t) == -compare(t, s)
        assert compare(s, t) in (0, compare(a, b))
        assert (compare(a, b) == 0) == (a == b)

"""Every driver gives what the naive interpreter gives."""

from random import Random

import polars as pl
import pytest

import zhice
from tests.decide.naive import Naive
from tests.decide.random_bases import RandomBase, random_case
from zhice.decide.plan import missing_text
from zhice.expr import tape
from zhice.language import show_statements


def problem(seed, cases=40):
    random = Random(seed)
    text = RandomBase(random).text + "\noutput always: bool\nrule: if true then always"
    return text, [random_case(random, random.choice([0, 0.2, 0.5])) for _ in range(cases)]


def frame_of(cases):
    return pl.DataFrame(cases, schema_overrides={"x": pl.Float64}, infer_schema_length=None)


def near(outputs):
    return {
        k: pytest.approx(v, rel=1e-9) if isinstance(v, float) else v for k, v in outputs.items()
    }


@pytest.mark.parametrize("seeds", [range(start, start + 40) for start in range(0, 200, 40)])
def test_each_driver_agrees_with_the_naive_interpreter(seeds, driver):
    for seed in seeds:
        text, cases = problem(seed)
        kb, naive = zhice.parse(text), Naive(text)
        rows = kb.decide_table(frame_of(cases)).to_dicts()
        for case, row in zip(cases, rows, strict=True):
            assert kb.decide(case) == near(naive.decide(case)), (seed, text, case)
            assert row == kb.decide(case), (seed, text, case)


def test_explanations_and_the_why_column_agree_with_the_decision(driver):
    for seed in range(300, 340):
        text, cases = problem(seed, 20)
        kb = zhice.parse(text)
        whys = kb.decide_table(frame_of(cases), explain=True)["why"]
        for case, why in zip(cases, whys, strict=True):
            nodes = kb.explain(case, full=bool(seed % 2)).children
            assert {node.data["name"]: node.data["value"] for node in nodes} == kb.decide(case)
            for node in nodes:
                if missing := node.data.get("missing"):
                    assert all(case[name] is None for name in missing)
                    assert f"{node.data['name']} is unknown" in why
                    assert missing_text(missing) in why, (seed, case)


def test_a_printed_base_means_the_same_and_prints_the_same():
    for seed in range(400, 460):
        text, cases = problem(seed, 10)
        kb = zhice.parse(text)
        again = zhice.parse(printed := show_statements(kb.statements))
        assert show_statements(again.statements) == printed
        assert list(map(again.decide, cases)) == list(map(kb.decide, cases))


def test_many_chunks_on_many_threads_keep_their_rows_in_order(driver, monkeypatch):
    monkeypatch.setattr(tape, "_CHUNK_CELLS", 1)
    for seed in range(500, 504):
        text, cases = problem(seed, 1300)
        kb = zhice.parse(text)
        assert kb.decide_table(frame_of(cases)).to_dicts() == list(map(kb.decide, cases))

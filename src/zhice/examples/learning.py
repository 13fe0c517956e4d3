"""Learning."""

from __future__ import annotations

import tomllib
from functools import partial
from pathlib import Path
from timeit import timeit

import zhice
from zhice.errors import ZhiceError, require
from zhice.examples import Example
from zhice.explain import Observer, Step, Table
from zhice.explain.views import Cell
from zhice.language import show, show_statements
from zhice.tables import read_text, show_cell

_LONGEST = 2**20


def _last_column(path: Path) -> str:
    from zhice.tables.reader import open_table

    return open_table(path).header[-1]


def albino(folder: Path, observe: Observer) -> None:
    from zhice.learn.fitting import learn_rules

    path = folder / "animals.csv"
    learned = learn_rules(path, _last_column(path), "id3", observe=observe)
    observe(Step("The tree", [learned.outline()]))
    observe(Step(f"Each leaf is a rule:\n\n{learned.text.rstrip()}"))


def sport(folder: Path, observe: Observer) -> None:
    from zhice.learn.versions import eliminate_candidates

    path = folder / "days.csv"
    concept = eliminate_candidates(path, _last_column(path), observe=observe)
    text = show_statements(concept.statements).rstrip()
    observe(Step(f"The base answers only where all the hypotheses agree:\n\n{text}"))


def arch(folder: Path, observe: Observer) -> None:
    from zhice.learn.near_misses import learn_structure

    kb = learn_structure(zhice.load(folder / "arch.kb"), "arch", observe)
    observe(Step(f"The model as a rule:\n{show(kb.statements[-1])}"))
    arches = sorted(str(answer["scene"]) for answer in kb.memory().query("arch(?scene)"))
    observe(Step(f"Of all the scenes, these are arches: {', '.join(arches)}"))


def cup(folder: Path, observe: Observer) -> None:
    from zhice.learn.explained import generalise

    goal = read_text(folder / "goal.txt", limit=_LONGEST).strip()
    found = generalise(kb := zhice.load(folder / "cup.kb"), goal)
    observe(Step(f"The proof of {goal}", [found.proof]))
    observe(Step(f"The same proof for anything, as one rule:\n{show(found.rule)}"))

    def microseconds(base: zhice.KnowledgeBase) -> str:
        memories = [base.memory() for _ in range(20)]
        return f"{min(timeit(partial(m.query, goal), number=1) for m in memories) * 1e6:.0f}"

    rows: list[list[Cell]] = [["the theory", found.steps, microseconds(kb)]]
    rows.append(["the learned rule", 1, microseconds(found.shortcut)])
    observe(Step(f"Answering {goal} afresh", [Table(["by", "rules applied", "µs"], rows)]))


def atom(folder: Path, observe: Observer) -> None:
    from zhice.learn.analogy import Casebook

    lines = read_text(folder / "problem.txt", limit=_LONGEST).splitlines()
    facts = [tuple(line.split()) for line in lines if line.strip()]
    solution = Casebook.load(folder / "cases.json").solve(facts)
    observe(Step("The nearest case, mapped onto the new one", [solution.explanation]))


def wine(folder: Path, observe: Observer) -> None:
    import polars as pl

    from zhice.consult import Consultation
    from zhice.learn.fitting import learn_rules

    try:
        settings = tomllib.loads(read_text(folder / "settings.toml", limit=_LONGEST))
        name, row = settings.pop("table"), settings.pop("row")
        data = getattr(require("sklearn.datasets", "learn"), f"load_{name}")()
        frame = pl.DataFrame(data.data, [str(column) for column in data.feature_names])
        frame = frame.with_columns(kind=data.target_names[data.target])
        case = frame.row(row, named=True)
        learned = learn_rules(frame.filter(pl.int_range(pl.len()) != row), "kind", **settings)
    except (
        tomllib.TOMLDecodeError,
        KeyError,
        AttributeError,
        TypeError,
        pl.exceptions.OutOfBoundsError,
    ) as error:
        raise ZhiceError(
            f"settings.toml names no usable table, row and settings: {error}"
        ) from None
    trial = learned.cross_validate()
    text = f"Ten-fold accuracy is {trial.accuracy:.1%}, and the baseline {trial.baseline:.1%}"
    observe(Step(text, [trial.confusion_table()]))
    observe(Step(learned.text.rstrip()))
    talk = Consultation(learned.base)
    while question := talk.question:
        observe(Step(f"{question.text}? {show_cell(case[question.name])}"))
        talk.answer(case[question.name])
    observe(Step(f"Row {row} is really {case['kind']}", [talk.how("kind")]))


EXAMPLES = [
    Example("albino", "ID3 on eight animals, with the entropy table at each node", albino),
    Example("sport", "a version space, narrowed by four examples", sport),
    Example("arch", "Winston's arch, from two examples and two near misses", arch),
    Example("cup", "one proof of a cup, generalised into an operational rule", cup),
    Example("atom", "the atom, by analogy with the solar system", atom),
    Example("wine", "from a table that scikit-learn ships to a consultation", wine),
]

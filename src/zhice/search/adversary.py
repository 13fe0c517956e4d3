"""Minimax and alpha-beta: setting the loop up, deepening it, and drawing its tree."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import inf
from operator import setitem
from reprlib import repr as brief
from typing import Any, Generic, NamedTuple

from zhice.accel import Kernel
from zhice.budget import Budget, Stop
from zhice.errors import LimitError, ZhiceError
from zhice.explain import Explanation, Observer, Step
from zhice.search import negamax
from zhice.search.games import DECIDED, MOST_PLIES, WIN, Decision, Game, value_text
from zhice.search.negamax import AT_LEAST, AT_MOST, LEAF, LINE, RECALLED, TOO_LATE
from zhice.search.problem import S, check_hashable
from zhice.search.running import DEFAULT_BUDGET, compiled_loop, deep_size, drive

_MOST_DRAWN = 20_000
_TABLE_BYTES = 2**28
_ROW = [("key", "i8"), ("choice", "i8"), ("value", "f8"), ("reach", "i4"), ("kind", "i4")]
_COPY_ROWS = Kernel(negamax.copy_rows)


class _Plan(NamedTuple):
    depths: range
    prune: bool
    ordering: bool
    table_bytes: float
    draw: bool
    observe: Observer | None


def _same(position: Any) -> Any:
    return position


def _level(position: Any) -> float:
    return 0.0


def _unwatched(watcher: Any, ply: int, value: float, how: int) -> None:
    pass


def _plain_rules(game: Game[S], ordering: bool) -> tuple[Callable[..., Any], ...]:
    """A user's functions as the loop needs them, with their answers checked."""
    moves, result, score = game.moves, game.outcome or game.result, game.evaluate

    def evaluate(position: S) -> Any:
        value: Any = score and score(position)
        if value is None or isinstance(value, str) or not -DECIDED < value < DECIDED:
            raise ZhiceError(
                f"evaluate({brief(position)}) gives {brief(value)}, not a number within ±1e11; "
                "report a win or a loss through `outcome`"
            )
        return value

    def outcome(position: S) -> int | None:
        value = result(position)
        if value is not None and (value not in (1, 0, -1) or isinstance(value, bool)):
            raise ZhiceError(
                f"outcome({brief(position)}) gives {brief(value)}, not 1, 0, -1 or None; "
                "give points through `evaluate`"
            )
        return value

    def unordered(position: S, out: list[S], at: int) -> int:
        out[at:] = moves(position)
        return len(out)

    def ordered(position: S, out: list[S], at: int) -> int:
        children = list(moves(position))
        for child in children:
            if result(child) == -1:  # Nothing is better than a win at once.
                children = [child]
                break
        out[at:] = sorted(children, key=evaluate) if score else children
        return len(out)

    return (
        ordered if ordering else unordered,
        unordered,
        outcome,
        evaluate if score else _level,
    )


class _Search(Generic[S]):
    """One pass for each depth of the plan, until the value is exact."""

    def __init__(self, game: Game[S], plan: _Plan, compiled: bool) -> None:
        self.game, self.plan, self.compiled = game, plan, compiled
        self.depths, self.count = plan.depths, 0
        self.answer: Decision[S] | None = None
        packed = game.packed if plan.ordering else None
        if packed:
            rules: Any = (
                packed.candidates,
                packed.candidates,
                game.outcome,
                game.evaluate or _level,
            )
        else:
            rules = _plain_rules(game, plan.ordering)
        rules, plies = (*rules, game.key or _same), plan.depths[-1] + 2
        sizes = [plies, plies, plies * packed.branching if packed else 0, min(plies, LINE) * LINE]
        sizes += [plies] * 4
        if compiled:
            import numpy as np

            self.stack: Any = (
                tuple(np.zeros(size, "i8") for size in sizes),
                (*np.zeros((3, plies)),),
            )
            self.table: Any = np.zeros(1, _ROW)
            stores = negamax.recall_from_array, negamax.remember_in_array
            self._loop = compiled_loop(negamax.loop, *rules, *stores, _unwatched)
        else:
            self.stack = [[0] * size for size in sizes], [[0] * plies for _ in range(3)]
            self.table, self._entry_bytes = {}, 200 + 2 * deep_size(game.start)
            self._loop = negamax.loop(*rules, negamax.recall_from_dict, setitem, _Search._report)
        self.stack[0][0][:] = game.start if compiled else [game.start] * plies
        self.stack[1][0][0], self.stack[1][1][0] = -2 * WIN, 2 * WIN
        self._ply = self._guesses = 0
        self._drawn: defaultdict[int, list[Explanation]] = defaultdict(list)

    def size(self) -> float:
        """The table forgets rather than outgrow its share, so memory never ends a search."""
        return 0

    def _fit_table(self) -> None:
        if not self.compiled:
            if len(self.table) * self._entry_bytes > self.plan.table_bytes:
                self.table.clear()
            return
        rows = len(self.table)
        while rows < max(4096, 2 * self.count) and rows * 8 * 36 <= self.plan.table_bytes:
            rows *= 8
        if rows > len(self.table):
            import numpy as np

            old, self.table = self.table, np.zeros(rows, self.table.dtype)
            _COPY_ROWS.compiled(old, self.table)

    def advance(self, quota: int) -> Stop | None:
        plan, depth = self.plan, self.depths[0]
        self._fit_table()
        settings = depth, plan.prune, plan.table_bytes > 0, bool(plan.draw or plan.observe)
        watcher, tally = 0 if self.compiled else self, (self._ply, self.count, self._guesses)
        try:
            done, value, tally = self._loop(self.stack, self.table, watcher, settings, tally, quota)
        except TypeError:
            for position in self.stack[0][0] if plan.table_bytes else ():
                check_hashable((self.game.key or _same)(position))
            raise
        self._ply, self.count, self._guesses = tally
        if not done:
            return None
        line = self.stack[0][3][: self.stack[0][4][0]]
        line = [self.game.start, *(line.tolist() if self.compiled else line)]
        exact = not self._guesses or WIN - abs(value) <= depth
        tree = self._drawn.pop(0)[0] if plan.draw else None
        self.answer = Decision(
            self.game, value + 0, line, depth, exact, Stop.FOUND, self.count, 0, self.compiled, tree
        )
        if plan.observe:
            cut = "" if depth == MOST_PLIES else f" to depth {depth}"
            plan.observe(Step(f"Searched{cut}: {self.answer}", [tree] if tree else []))
        self.depths, self._guesses = self.depths[1:], 0
        return Stop.FOUND if exact else None if self.depths else Stop.DEPTH

    def _report(self, ply: int, value: float, how: int) -> None:
        """A node has its value. Values are shown for MAX, who moves at the root."""
        positions, _, children, _, _, cursors, ends, _ = self.stack[0]
        game, position, sign = self.game, positions[ply], -1 if ply % 2 else 1
        name = game.move_name(positions[ply - 1], position) if ply else "start"
        bound, source = how, {RECALLED: ", from the table", TOO_LATE: ", too slow to matter"}
        if how in source:
            bound = AT_LEAST if value >= self.stack[1][1][ply] else AT_MOST
        relation = {AT_LEAST: ("≥ ", "≤ "), AT_MOST: ("≤ ", "≥ ")}.get(bound, ("", ""))[ply % 2]
        player = "" if how == LEAF else "MIN " if ply % 2 else "MAX "
        text = f"{player}{name}: {relation}{value_text(sign * value)}{source.get(how, '')}"
        unread = children[cursors[ply] : ends[ply + 1]] if how == AT_LEAST else []
        names = [game.move_name(position, child) for child in unread]
        cut = f"{'α' if ply % 2 else 'β'} cut-off"
        if self.plan.observe:
            self.plan.observe(Step(text + (f"; {cut} of {', '.join(names)}" if names else "")))
        if self.plan.draw:
            if self.count > _MOST_DRAWN:
                raise LimitError(f"a tree is drawn to {_MOST_DRAWN:,} nodes; give a smaller depth")
            skipped = (Explanation(f"{name}: {cut}", (), "cut-off", "false") for name in names)
            below = (*self._drawn.pop(ply + 1, ()), *skipped)
            kind, facts = "leaf" if how == LEAF else "position", {"value": sign * value}
            self._drawn[ply].append(Explanation(text, below, kind, "", "or", facts))


def alpha_beta(
    game: Game[S],
    position: S | None = None,
    *,
    depth: int | None = None,
    budget: Budget = DEFAULT_BUDGET,
    deepen: bool | None = None,
    ordering: bool = True,
    table: bool = True,
    prune: bool = True,
    observe: Observer | None = None,
    draw: bool = False,
    compiled: bool | None = None,
) -> Decision[S]:
    """The best move from `position`, by default the start, looking `depth` plies or to the end.

    Under a limit on time or nodes it deepens a ply at a time, unless `deepen` says otherwise.
    The first ply is always searched, so that there is always a move.

    >>> take_one_or_two = Game(7, lambda pile: [n for n in (pile - 1, pile - 2) if n >= 0])
    >>> alpha_beta(take_one_or_two).verdict
    'win in 5 moves'
    """
    if depth is not None and not 1 <= depth <= MOST_PLIES:
        raise ZhiceError(f"the depth is from 1 to {MOST_PLIES:,}, not {depth}")
    meter, last = budget.start(), depth or MOST_PLIES
    game = game if position is None else replace(game, start=position)
    if deepen is None:
        deepen = min(budget.seconds, budget.count) < inf
    table_bytes = min(_TABLE_BYTES, budget.megabytes * 2**20) if table else 0
    plan = _Plan(
        range(1 if deepen else last, last + 1), prune, ordering, table_bytes, draw, observe
    )
    kernel = None
    if game.packed and game.outcome and ordering and not (draw or observe):
        kernel = (game.packed, game.outcome, game.evaluate, game.key)
    runs: list[_Search[S]] = []

    def begin(compiled: bool) -> _Search[S]:
        runs.append(_Search(game, plan, compiled))
        return runs[-1]

    run, stop = drive(begin, meter, kernel, compiled)
    answers = [each.answer for each in (run, *runs) if each.answer]  # Python's may be the deeper.
    if answers:
        answer = max(answers, key=lambda found: (found.exact, found.depth))
    else:
        answer = alpha_beta(game, depth=1, ordering=ordering, table=False, compiled=False)
    return replace(answer, stop=stop, nodes=run.count, seconds=meter.elapsed)


def minimax(game: Game[S], position: S | None = None, **options: Any) -> Decision[S]:
    """Every node of the tree, in the order given. Takes the options of `alpha_beta`."""
    plainly = partial(alpha_beta, prune=False, ordering=False, table=False)
    return plainly(game, position, **options)

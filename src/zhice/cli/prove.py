"""Prove the goals and answer the questions of a .kb file or a TPTP problem.

zhice prove dolphins.kb
zhice prove dolphins.kb --clauses --compare
zhice prove PUZ001+1.p --seconds 30 --tstp

With no goal, it finds whether the axioms are consistent. The exit status is 1 unless each goal
is proved from axioms in which no contradiction was found.
"""

from __future__ import annotations

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

from zhice import logic
from zhice.budget import Budget
from zhice.cli import common
from zhice.errors import ZhiceError, did_you_mean
from zhice.explain import Explanation
from zhice.logic import Problem, Result, Status, report
from zhice.logic.and_or import Direction
from zhice.logic.prover import DEFAULT_BUDGET, MOST_ANSWERS
from zhice.logic.tptp import MAX_BYTES
from zhice.tables import read_text

_TPTP_SUFFIXES = (".p", ".ax", ".tptp")
_TPTP_LINE = re.compile(r"^\s*(fof|cnf|tff|thf|tcf|include)\s*\(", re.MULTILINE)


def _positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not (value := kind(text)) > 0:
            raise ArgumentTypeError("it must be more than 0")
        return value

    return number


def arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("kb", metavar="FILE", type=Path, help="a knowledge base, or a TPTP problem")
    common.base_options(parser)
    add("--goal", metavar="NAME", help="only the goal or question of this name")
    for option, kind, default, text in [
        ("--seconds", float, DEFAULT_BUDGET.seconds, "the time limit, for all goals together"),
        ("--megabytes", float, DEFAULT_BUDGET.megabytes, "the memory limit"),
        ("--answers", int, MOST_ANSWERS, "the most answers to a question"),
    ]:
        add(option, metavar="N", type=_positive(kind), default=default, help=f"{text} ({default})")
    text = f"one strategy in place of the schedule: {', '.join(logic.STRATEGIES)}"
    add("--strategy", metavar="NAME", choices=logic.STRATEGIES, help=text)
    add = parser.add_argument_group("the proof").add_argument
    add("--svg", metavar="FILE", type=Path, help="draw it as a tree")
    text = "give it by natural deduction, or on an AND/OR graph in that direction"
    add("--deduce", choices=["natural", "forward", "backward", "both"], help=text)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--tree", action="store_true", help="print the proof as a tree")
    add("--tstp", action="store_true", help="print the proof as a TSTP derivation")
    add("--json", action="store_true", help="print a line of JSON for each goal")
    add("--quiet", action="store_true", help="print no proofs or models")
    add = parser.add_argument_group("the working").add_argument
    add("--clauses", action="store_true", help="show each step from the formulas to clauses")
    add("--herbrand", metavar="DEPTH", type=int, help="show the Herbrand universe and base")
    add("--compare", action="store_true", help="count the clauses of each textbook strategy")
    add("--trace", action="store_true", help="show each clause that is taken, and what it gives")


def run(args: Namespace) -> int:
    if args.json and (args.clauses or args.compare or args.trace or args.herbrand is not None):
        raise ZhiceError("--clauses, --herbrand, --compare and --trace print text, not --json")
    meter, problems, status = Budget().start(), _problems(args), 0
    if args.svg and len(problems) > 1:
        raise ZhiceError("--svg draws one proof; name its goal with --goal")
    for done, problem in enumerate(problems):
        if done and not args.json:
            print()
        for part in _working(problem, args):
            print(part, end="\n\n")
        seconds = (args.seconds - meter.elapsed) / (len(problems) - done)
        budget = Budget(seconds=seconds, megabytes=args.megabytes)
        if args.compare:
            budget = replace(budget, seconds=seconds / 2)
            print(logic.compare_strategies(problem, budget=budget), end="\n\n")
        observe = print if args.trace else None
        result = logic.prove(
            problem, budget=budget, strategy=args.strategy, answers=args.answers, observe=observe
        )
        left = Budget(seconds=budget.seconds - result.seconds)
        _show(problem, result, _deduction(problem, result, args.deduce, left), args)
        status |= result.status != _hoped_for(problem)
    return status


def _hoped_for(problem: Problem) -> Status:
    if problem.goal:
        return Status.THEOREM
    denies = any(axiom.role == "denial" for axiom in problem.axioms)
    return Status.UNSATISFIABLE if denies else Status.SATISFIABLE


def _problems(args: Namespace) -> list[Problem]:
    suffix, problems = args.kb.suffix.lower(), []
    if suffix != ".kb":
        text = read_text(args.kb, limit=MAX_BYTES, encoding=args.kb_encoding)
        if suffix in _TPTP_SUFFIXES or _TPTP_LINE.search(text):
            if args.facts:
                raise ZhiceError("--facts is for a knowledge base's relations, not for TPTP")
            problems = [logic.parse_tptp(text, name=str(args.kb))]
    if not problems:
        kb = common.load_base(args)
        if args.svg:
            common.refuse_overwrite(args.svg, *common.base_files(args, kb))
        problems = logic.problems_in(kb.statements, facts=kb.loaded_rows(), notice=common.note)
    if not problems[0].givens:
        raise ZhiceError(f"{args.kb} has no axiom, goal or question, so there is nothing to prove")
    if not args.goal:
        return problems
    names = [p.goal.name.removeprefix(f"{p.goal.role} ") if p.goal else "" for p in problems]
    if args.goal not in names:
        hint = did_you_mean(args.goal, names, "name one as in 'goal NAME: FORMULA'")
        raise ZhiceError(f"{args.kb} has no goal called {args.goal!r}; {hint}")
    return [problem for problem, name in zip(problems, names, strict=True) if name == args.goal]


def _working(problem: Problem, args: Namespace) -> Iterator[object]:
    if args.clauses:
        yield from logic.clause_steps(problem)
    if args.herbrand is not None:
        clauses = logic.clauses_in(problem)
        for name, listed in ("universe", logic.herbrand_universe), ("base", logic.herbrand_base):
            terms = ", ".join(map(logic.show_term, listed(clauses, args.herbrand)))
            yield f"The Herbrand {name} to depth {args.herbrand}: {{{terms}}}"


def _deduction(
    problem: Problem, result: Result, way: Direction | Literal["natural", None], budget: Budget
) -> Explanation | None:
    """The verdict always comes from the checked refutation. This only retells it."""
    if not way or not result.proof or result.status != Status.THEOREM:
        return None
    if way == "natural":
        found = logic.natural_deduction(problem, budget=budget)
    else:
        found = logic.and_or_deduction(problem, way, budget=budget)
    if not found:
        common.note(f"--deduce {way} found no proof, so the refutation is shown")
    return found


def _show(problem: Problem, result: Result, deduction: Explanation | None, args: Namespace) -> None:
    if args.svg and result.proof:
        common.save(args.svg, (deduction or result.proof.tree()).to_svg(), args.kb)
    elif args.svg:
        common.note(f"there is no proof to draw, so {args.svg} is not written")
    if args.json:
        retold = {"deduction": deduction.to_dict()} if deduction else {}
        common.print_json(report.to_dict(problem, result) | retold)
        return
    print(f"% SZS status {result.status}")
    parts: list[object] = [report.verdict(problem, result)]
    if not args.quiet:
        parts += filter(None, [result.model, deduction])
    if args.tstp:  # All but the derivation is a comment, so that the output is TPTP.
        parts = [re.sub(r"(?m)^", "% ", str(part)) for part in parts]
        parts += [logic.show_tstp(proof, args.kb.name) for proof in result.proofs]
    elif not args.quiet and not deduction:
        parts += [proof.tree() if args.tree else proof for proof in result.proofs]
    print(*parts, sep="\n\n")

"""Fire productions until none matches or one halts, and show each firing.

zhice run orders.kb --facts order=orders.csv
zhice run orders.kb --quiet --query "shipped(?id)"
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from zhice.cli import common
from zhice.cli.query import memory_arguments, print_answers
from zhice.errors import ZhiceError
from zhice.explain import Step
from zhice.relations.goals import read_goal
from zhice.relations.productions import Firing
from zhice.relations.values import show_fact


def arguments(parser: ArgumentParser) -> None:
    common.base_arguments(parser)
    add = parser.add_argument
    add("--query", metavar="GOAL", help="answer this at the end, and do not list the facts")
    add("--quiet", action="store_true", help="do not show the firings")
    add("--json", action="store_true", help="print one object: firings, and facts or answers")
    add("--fifo", action="store_true", help="fire the oldest match first")
    add("--steps", metavar="N", type=int, help="stop after this many firings")
    add("--max-firings", metavar="N", type=int, help="the limit on firings (1,000,000)")
    memory_arguments(parser)


def run(args: Namespace) -> int:
    kb = common.load_base(args)
    book = kb.rulebook
    if not book.productions:
        raise ZhiceError(f"{args.kb} has no rule that acts; for conclusions, use 'zhice query'")
    if args.query:
        read_goal(book, args.query)  # A typo should not wait for a long run.
    memory = kb.memory(
        actions=dict.fromkeys(book.actions, lambda *_: None),  # A call is only shown.
        strategy="fifo" if args.fifo else "recent",
        max_facts=args.max_facts,
        max_firings=args.max_firings,
    )
    firings: list[Firing] = []

    def observe(step: Step) -> None:
        firings.append(memory.last_firing) if args.json else print(step)

    fired = memory.run(args.steps, observe=None if args.quiet else observe)
    effects = (effect for production in book.productions for effect in production.effects)
    changed = {atom.relation for verb, atom in effects if verb in ("add", "remove")}
    facts = {name: memory.facts(name) for name in book.relations if name in changed}
    if args.json:
        result = {"answers": list(memory.query(args.query))} if args.query else {"facts": facts}
        log = [firing.to_dict() for firing in firings]
        common.print_json({"fired": fired, "halted": memory.halted, "firings": log, **result})
    elif args.query:
        print_answers(memory.query(args.query))
    else:
        for name, rows in facts.items():
            print("".join(f"fact {show_fact(name, row)}\n" for row in rows), end="")
    common.note(f"{fired:,} firing{'s' * (fired != 1)}{', then halt' * memory.halted}")
    return 0

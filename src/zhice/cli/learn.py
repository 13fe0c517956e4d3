"""Write a knowledge base from a table of examples, and say how it does on unseen rows.

zhice learn plants.csv --target disease -o plants.kb
zhice learn plants.csv --target disease --method c45 --steps --draw tree.svg
zhice learn plants.csv --target disease --compare c45,list,aq
zhice learn baskets.csv --associations
zhice learn customers.csv --clusters 4 -o segments.kb
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zhice.cli import common
from zhice.errors import LimitError, ZhiceError, listing
from zhice.explain import Step, Table
from zhice.language import show_statements

if TYPE_CHECKING:
    from zhice.language.syntax import Statement
    from zhice.learn.fitting import Learned
    from zhice.learn.screening import Note
    from zhice.learn.validation import Trial
    from zhice.tables.inferring import Inferred

_MOST_DRAWN = 300
_SETTINGS = ("max_rules", "max_conditions", "min_rows", "seed", "confidence", "window")
_MENDS = dict.fromkeys(["giveaway", "counter"], " with --ignore")
_MENDS["bad-row"] = "\n  hint: if such cells are values, keep them with --text COLUMN"
# What each job takes, beyond the options for reading and writing.
_RULES = (*_SETTINGS, "method", "folds", "draw", "offer", "steps")
_OF_TREES = ("window", "confidence")
_TAKES = {
    "--target": (*_RULES, "compare"),
    "--method versions": ("method", "positive", "steps"),
    "--associations": ("support", "confidence", "max_rules", "max_conditions"),
    "--clusters": (*_RULES, "hierarchical"),
}


def arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("table", metavar="TABLE", type=Path, help="the examples, one in each row")
    add("--target", metavar="COLUMN", help="the column to decide")
    add("-o", "--output", metavar="OUT.kb", type=Path, help="default: print the base")
    text = "auto (the default); a tree: cls, id3, c45, binary, ible; aq, list, evolve; versions"
    add("--method", metavar="M", help=text)
    add("--ignore", metavar="COLUMN", action="append", default=[], help="leave a column out")
    add("--text", metavar="COLUMN", action="append", default=[], help="take its cells as words")
    add("--seed", metavar="N", type=int, help="default: 0")
    add("--json", action="store_true", help="print the report as JSON")
    add = parser.add_argument_group("the size of the base").add_argument
    add("--max-rules", metavar="N", type=int, help="in the whole base")
    add("--max-conditions", metavar="N", type=int, help="columns that one rule may test")
    add("--min-rows", metavar="N", type=int, help="rows that each rule must decide")
    text = "of a tree's pruning, where less prunes more; or the least of an association (0.8)"
    add("--confidence", metavar="P", type=float, help=text)
    add("--offer", action="store_true", default=None, help="also list every class that fits")
    add = parser.add_argument_group("looking closer").add_argument
    add("--folds", metavar="N", type=int, help="of the cross-validation: default 10, or 0 for none")
    add("--compare", metavar="M,M", help="try these methods on the same folds, with a t-test")
    add("--steps", action="store_true", default=None, help="show each entropy table or seed")
    add("--draw", metavar="TREE.svg", type=Path, help="draw the tree")
    add("--window", metavar="N", type=int, help="grow a tree from a window of this many rows")
    add("--positive", metavar="VALUE", help="the class that a version space is to describe")
    add = parser.add_argument_group("without a target").add_argument
    add("--associations", action="store_true", help="find values that go together")
    add("--support", metavar="P", type=float, help="the least share of rows for one (0.1)")
    add("--clusters", metavar="N|auto", help="group the rows, and describe each group by rules")
    add("--hierarchical", action="store_true", default=None, help="by Ward's method, not k-means")
    common.table_arguments(parser)


class _Report:
    """Text for people, or one JSON object. If the base is printed, the text goes to stderr."""

    def __init__(self, args: Namespace) -> None:
        self.args, self.data = args, dict[str, Any]()

    def say(self, *paragraphs: object, **data: object) -> None:
        self.data |= data
        for paragraph in () if self.args.json else paragraphs:
            (print if self.args.output else common.note)(f"{paragraph}\n")

    def step(self, step: Step) -> None:
        self.say(step)
        self.data.setdefault("steps", []).append(step.to_dict())

    def warn(self, notes: Sequence[Note]) -> None:
        for note in notes:
            common.note(f"warning: {note.message}{_MENDS.get(note.code, '')}")
        self.data["notes"] = [note._asdict() for note in notes]

    def finish(self, statements: Iterable[Statement]) -> None:
        text = show_statements(statements)
        if self.args.output:
            common.save(self.args.output, text, self.args.table)
            common.note(f"Wrote {self.args.output}")
        if self.args.json:
            common.print_json(self.data | ({} if self.args.output else {"base": text}))
        elif not self.args.output:
            print(text, end="")


def run(args: Namespace) -> int:
    from zhice.learn.fitting import read_table, types_table

    job, report = _job(args), _Report(args)
    for path, suffix in ((args.output, ".kb"), (args.draw, ".svg")):
        if path:
            common.refuse_overwrite(path, args.table)
            if path.suffix.lower() != suffix or not path.parent.is_dir():
                raise ZhiceError(f"cannot write {path}: name a {suffix} file in an existing folder")
    expected, options = [args.target] if args.target else [], common.table_options(args)
    table = read_table(args.table, expected, options, text=args.text, skip=args.ignore)
    kinds = {name: domain.kind for name, domain in table.domains.items()}
    report.say(f"{args.table.name}: {table.frame.height:,} rows", types_table(table), columns=kinds)
    work = {"--target": _rules, "--associations": _associations, "--clusters": _clusters}
    report.finish(work.get(job, _versions)(args, table, report))
    return 0 if table.problems is None else 1


def _job(args: Namespace) -> str:
    jobs = [f"--{name}" for name in ("target", "associations", "clusters") if getattr(args, name)]
    if len(jobs) != 1:
        raise ZhiceError("give one of --target COLUMN, --associations and --clusters N")
    job = "--method versions" if args.target and args.method == "versions" else jobs[0]
    others = sorted({name for names in _TAKES.values() for name in names} - set(_TAKES[job]))
    if spare := [f"--{name.replace('_', '-')}" for name in _given(args, others)]:
        raise ZhiceError(f"{listing(spare)} cannot be used with {job}")
    methods = f"{args.method},{args.compare or args.method}".lower().replace(" ", "").split(",")
    if {"aq", "list", "evolve"} >= set(methods) and (spare := [*_given(args, _OF_TREES)]):
        raise ZhiceError(f"--{spare[0]} is for trees, and {args.method} grows none")
    if args.target in args.ignore:
        raise ZhiceError(f"{args.target} is the target, so it cannot be ignored")
    return job


def _given(args: Namespace, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}


def _settings(args: Namespace, report: _Report) -> dict[str, Any]:
    return _given(args, _SETTINGS) | {"observe": report.step if args.steps else None}


def _rules(args: Namespace, table: Inferred, report: _Report) -> list[Statement]:
    from zhice.learn.fitting import learn_rules

    method = args.method or ("c45" if args.draw or args.window else "auto")
    learned = learn_rules(table, args.target, method, **_settings(args, report))
    return _judged(args, learned, report)


def _judged(args: Namespace, learned: Learned, report: _Report) -> list[Statement]:
    """Show the rules, and how they do on rows that they were not learned from."""
    from zhice.learn.methods import method_named

    report.warn(learned.notes)
    rivals = [name.strip() for name in args.compare.split(",")] if args.compare else []
    for name in rivals:
        method_named(name)
    if args.draw:
        if len(learned.rules.clauses) > _MOST_DRAWN:
            raise LimitError(f"a picture holds {_MOST_DRAWN} leaves at most; use --max-rules")
        common.save(args.draw, learned.drawing().to_svg(), args.table)
    if args.steps and learned.rules.tree:
        report.say(learned.outline())
    method, count = learned.rules.method, len(learned.rules.clauses)
    chosen = ", the default's choice" * (learned.method == "auto")
    report.say(f"Learned {count:,} rule{'s' * (count != 1)} by {method}{chosen}.")
    report.say(method=method, rules=count, rows=len(learned.examples))
    if args.folds != 0 or rivals:
        trials = {}
        for name in dict.fromkeys([learned.method, *rivals]):
            with common.progress(f"Cross-validating {name}") as progress:
                trials[name] = learned.cross_validate(args.folds or 10, name, progress)
        _show_trials(trials, report)
    return learned.statements(offer=bool(args.offer))


def _show_trials(trials: dict[str, Trial], report: _Report) -> None:
    from zhice.learn.validation import p_value

    trial = next(iter(trials.values()))
    report.say(
        f"Cross-validated accuracy: {trial.accuracy:.1%} ({len(trial.by_fold)} folds)\n"
        f"Majority baseline: {trial.baseline:.1%}"
        + "; the rules do no better"
        * (trial.accuracy <= trial.baseline),
        f"Confusion matrix\n{trial.confusion_table()}",
        accuracy=trial.accuracy,
        baseline=trial.baseline,
        classes=trial.examples.target.values,
        confusion=trial.confusion.tolist(),
    )
    if len(trials) > 1:
        best = max(trials.values(), key=lambda trial: trial.accuracy)
        rows, found = [], []
        for name, trial in trials.items():
            p = p_value(trial, best)
            verdict = f"{'worse' if p < 0.05 else 'not significantly worse'}, p = {p:.3f}"
            verdict = "best" if trial is best else verdict
            rows.append([name, f"{trial.accuracy:.1%}", f"{trial.rules:.1f}", verdict])
            found.append({"method": name, "accuracy": trial.accuracy, "rules": trial.rules, "p": p})
        header = ["method", "accuracy", "rules", "against the best, by the corrected t-test"]
        report.say(Table(header, rows), comparison=found)


def _versions(args: Namespace, table: Inferred, report: _Report) -> list[Statement]:
    from zhice.learn.versions import eliminate_candidates

    observe = report.step if args.steps else None
    found = eliminate_candidates(table, args.target, args.positive, observe)
    report.warn(found.notes)
    text = "One hypothesis is left." if found.space.converged else "These bounds are left."
    report.say(text, found.space.table(), converged=found.space.converged)
    return found.statements


def _associations(args: Namespace, table: Inferred, report: _Report) -> list[Statement]:
    from zhice.learn.itemsets import associations

    found = associations(table, **_given(args, _TAKES["--associations"]))
    report.warn(found.notes)
    shown = found.table()
    rows = [dict(zip(shown.header, row, strict=True)) for row in shown.rows]
    nothing = "No association is that strong; try less --support or --confidence."
    report.say(shown if rows else nothing, associations=rows)
    return found.statements()


def _clusters(args: Namespace, table: Inferred, report: _Report) -> list[Statement]:
    from zhice.learn.clusters import describe_clusters

    if args.clusters != "auto" and not args.clusters.isdecimal():
        raise ZhiceError(f"--clusters takes a number or 'auto', not {args.clusters!r}")
    count = None if args.clusters == "auto" else int(args.clusters)
    by, settings = "hierarchical" if args.hierarchical else "kmeans", _settings(args, report)
    found = describe_clusters(table, count, by=by, **_given(args, ["method"]), **settings)
    sizes = found.learned.examples.class_counts.tolist()
    text = f"{len(sizes)} clusters of {listing(sizes)} rows; silhouette {found.silhouette:.2f}."
    report.say(*filter(None, [text, found.hierarchy]), sizes=sizes, silhouette=found.silhouette)
    return _judged(args, found.learned, report)

"""Deduction, productions and point queries, beside clingo, SWI-Prolog, CLIPS and DuckDB."""

import random
import sys
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import zhice
from benchmarks.harness import peak_megabytes, run, side_by_side

# Each program is its rules: a head, and the atoms of the body. A capital is a variable.
CLOSURE = [("p(X, Y)", "e(X, Y)"), ("p(X, Z)", "p(X, Y)", "e(Y, Z)")]
GENERATION = [("p(X, Y)", "e(P, X)", "e(P, Y)"), ("p(X, Y)", "e(A, X)", "p(A, B)", "e(B, Y)")]
CLOSURE_SQL = "select a, b from e union select p.a, e.b from p join e on p.b = e.a"
GENERATION_SQL = """select x.b a, y.b b from e x join e y using (a)
    union select x.b, y.b from p join e x on x.a = p.a join e y on y.a = p.b"""


def tree(nodes):
    return [(child // 2, child) for child in range(2, nodes)]


def marked(text):
    return "".join(f"?{c.lower()}" if c.isupper() else c for c in text)


def lisp(atom):
    return "(" + marked(atom).replace("(", " ").replace(",", "")


def ours(rules):
    lines = [f"rule: if {' and '.join(body)} then {head}" for head, *body in rules]
    return "relation e(a, b)\nrelation p(a, b)\n" + marked("\n".join(lines))


def prolog(rules):
    return "\n".join(f"{head} :- {', '.join(body)}." for head, *body in rules)


def by_zhice(rules, edges):
    memory = zhice.parse(ours(rules)).memory()
    memory.add("e", edges)
    return len(memory.query("p(?x, ?y)"))


def by_clingo(rules, edges):
    import clingo

    control = clingo.Control()
    control.add("base", [], prolog(rules) + "".join(f"e{edge}." for edge in edges))
    control.ground([("base", [])])
    return len(control.symbolic_atoms) - len(edges)


def by_duckdb(sql, edges):
    import duckdb
    import polars as pl

    connection = duckdb.connect()
    connection.register("e", pl.DataFrame(edges, ["a", "b"], orient="row"))
    counting = connection.sql(f"with recursive p(a, b) as ({sql}) select count(*) from p")
    return counting.fetchall()[0][0]


def by_swipl(rules, edges, goal="aggregate_all(count, p(_, _), N), print(N)"):
    with TemporaryDirectory() as folder:
        facts, program = Path(folder, "e.pl"), Path(folder, "p.pl")
        facts.write_text("".join(f"e{edge}.\n" for edge in edges))
        load = "repeat, read(S, T), (T == end_of_file -> ! ; assertz(T), fail)"
        program.write_text(
            f":- dynamic e/2.\n:- table p/2.\n{prolog(rules)}\n"
            f"load :- open('{facts}', read, S), {load}.\nmain :- load, {goal}.\n"
        )
        return run("swipl", "-O", "--table-space=4g", "-g", "main", "-t", "halt", program)


def by_clips(rules, edges):
    import clips

    env = clips.Environment()
    for n, (head, *body) in enumerate(rules):
        env.build(f"(defrule r{n} {' '.join(map(lisp, body))} => (assert {lisp(head)}))")
    for a, b in edges:
        env.assert_string(f"(e {a} {b})")
    env.run()
    return env.eval("(length$ (get-fact-list))") - len(edges)


def compare(report, job, rules, sql, edges):
    counts = {}

    def counting(name, work):
        return lambda: counts.update({name: int(work())})

    quick = {"Zhice": partial(by_zhice, rules, edges), "DuckDB": partial(by_duckdb, sql, edges)}
    slow = {"clingo": by_clingo, "SWI-Prolog": by_swipl, "CLIPS": by_clips}
    times = side_by_side({name: counting(name, work) for name, work in quick.items()}, 3)
    times |= side_by_side({n: counting(n, partial(w, rules, edges)) for n, w in slow.items()}, 1)
    assert len(set(counts.values())) == 1, counts
    for name, target in {"clingo": 5, "SWI-Prolog": 3, "CLIPS": 10, "DuckDB": 0.5}.items():
        label = f"{job}, {counts[name]:,} facts"
        report.faster(label, times["Zhice"], {name: times[name]}, target)


def chain(report):
    compare(report, "Closure of a chain", CLOSURE, CLOSURE_SQL, [(n, n + 1) for n in range(1414)])


def branching(report):
    compare(report, "Closure of a tree", CLOSURE, CLOSURE_SQL, tree(70_000))


def dense(report):
    edges = [divmod(n, 1000) for n in random.Random(1).sample(range(10**6), 10_000)]
    compare(report, "Closure of a dense graph", CLOSURE, CLOSURE_SQL, edges)


def generation(report):
    compare(report, "Same generation", GENERATION, GENERATION_SQL, tree(1830))


def memory(report):
    code = "from benchmarks.relations import *; assert by_zhice(CLOSURE, tree(590_000)) > 10**7"
    report.row(
        "Ten million facts", f"{peak_megabytes(sys.executable, '-c', code):.0f} MB", target="≤ 1 GB"
    )


def points(report):
    """The ancestors of 20,000 nodes, in a tree of 200,000. Indexes are built beforehand."""
    edges = [(child, parent) for parent, child in tree(200_000)]
    held = zhice.parse(ours(CLOSURE)).memory()
    held.add("e", edges)
    held.query("p(2, ?y)")
    start = perf_counter()
    total = sum(len(held.query(f"p({n}, ?y)")) for n in range(100_000, 120_000))
    seconds = perf_counter() - start
    goal = """findall(Y, p(2, Y), _), get_time(A),
        aggregate_all(count, (between(100000, 119999, X), p(X, _)), N), get_time(B),
        T is B - A, format('~w ~w', [N, T])"""
    count, theirs = by_swipl(CLOSURE, edges, goal).split()
    assert int(count) == total
    report.faster("A point query", seconds / 20_000, {"SWI-Prolog": float(theirs) / 20_000}, 1)


# Name, priority, conditions, a test, and effects. "-" removes a condition's fact, by its number.
MANNERS = [
    ("first", 0, "context(start); guest(N, _, _); count(C)", None,
     "-0; -2; seating(1, N, N, 1, C, 0, yes); path(C, N, 1); count(C + 1); context(assign)"),
    ("seat", 0, "context(assign); seating(_, _, M, T, I, _, yes); guest(M, S, H); guest(G, R, H); "
     "count(C); not path(I, G, _); not chosen(I, G, H)", ("S", "R"),
     "-0; -4; seating(T, M, G, T + 1, C, I, no); path(C, G, T + 1); chosen(I, G, H); "
     "count(C + 1); context(copy)"),
    ("copy", 1, "context(copy); seating(_, _, _, _, I, P, no); path(P, N, S); not path(I, N, _)",
     None, "path(I, N, S)"),
    ("copied", 0, "context(copy); seating(A, B, C, D, I, P, no)", None,
     "-0; -1; seating(A, B, C, D, I, P, yes); context(check)"),
    ("done", 1, "context(check); last(L); seating(_, _, _, L, I, _, _)", None, "-0; result(I)"),
    ("more", 0, "context(check)", None, "-0; context(assign)"),
]  # fmt: skip
WIDTHS = {"context": 1, "guest": 3, "count": 1, "seating": 7, "path": 3, "chosen": 3}
WIDTHS |= {"last": 1, "result": 1}


def manners_sources():
    kb = [f"relation {name}({', '.join('abcdefg'[:n])})" for name, n in WIDTHS.items()]
    rules = []
    for name, priority, conditions, test, effects in MANNERS:
        parts, acts = conditions.split("; "), effects.split("; ")
        tests = [" != ".join(test)] if test else []
        done = [f"remove {parts[int(a[1])]}" if a[0] == "-" else f"add {a}" for a in acts]
        head = f"rule {name} priority {priority}"
        kb.append(marked(f"{head}: if {' and '.join(parts + tests)} then {', '.join(done)}"))
        left = [
            f"(not {lisp(p[4:])})" if p.startswith("not ") else f"?f{n} <- {lisp(p)}"
            for n, p in enumerate(parts)
        ]
        right = [f"(retract ?f{a[1]})" if a[0] == "-" else f"(assert {lisp(a)})" for a in acts]
        text = " ".join(
            [f"(defrule {name} (declare (salience {priority}))", *left, "=>", *right, ")"]
        )
        text = text.replace("_", "?").replace("?c + 1", "(+ ?c 1)").replace("?t + 1", "(+ ?t 1)")
        rules.append(text.replace("?g ?r", "?g ?r&~?s"))
    return "\n".join(kb), rules


def manners(report):
    import clips

    rng, (text, rules) = random.Random(1), manners_sources()
    guests = [
        (n, "mf"[n % 2], h) for n in range(128) for h in rng.sample(range(3), rng.randint(2, 3))
    ]
    facts = {"guest": guests, "last": [(128,)], "count": [(1,)], "context": [("start",)]}

    def check(paths, result):
        seated = [name for _, name in sorted((s, n) for i, n, s in paths if i == result)]
        assert sorted(seated) == list(range(128))
        assert all((a + b) % 2 for a, b in pairwise(seated))

    def mine():
        held = zhice.parse(text).memory()
        for name, rows in facts.items():
            held.add(name, rows)
        held.run()
        results["Zhice"] = lambda: check(held.facts("path"), held.facts("result")[0][0])

    def theirs():
        env = clips.Environment()
        for rule in rules:
            env.build(rule)
        for name, rows in facts.items():
            for row in rows:
                env.assert_string(f"({name} {' '.join(map(str, row))})")
        env.run()

        def rows_of(name):
            return [tuple(fact) for fact in env.facts() if fact.template.name == name]

        results["CLIPS"] = lambda: check(rows_of("path"), rows_of("result")[0][0])

    results = {}
    times = side_by_side({"Zhice": mine, "CLIPS": theirs})
    for checked in results.values():
        checked()
    report.faster("Miss Manners, 128 guests", times.pop("Zhice"), times, 10)


def stream(report):
    """20,000 adds and 19,000 removes, each followed by a run, against 100 rules on 20 relations."""
    import clips

    rng = random.Random(1)
    joins = [rng.sample(range(20), 2) for _ in range(100)]
    events = [(f"r{rng.randrange(20)}", (rng.randrange(200), n)) for n in range(20_000)]
    lines = [*(f"relation r{n}(k, v)" for n in range(20)), "action hit(a, b)"]
    lines += [f"rule: if r{a}(?k, ?a) and r{b}(?k, ?b) then hit(?a, ?b)" for a, b in joins]
    hits = {}

    def mine():
        found = hits["Zhice"] = []
        held = zhice.parse("\n".join(lines)).memory(actions={"hit": lambda *a: found.append(a)})
        for n, (name, row) in enumerate(events):
            held.add(name, [row])
            held.run()
            if n >= 1000:
                name, row = events[n - 1000]
                held.remove(name, [row])
                held.run()

    def theirs():
        env, found, kept = clips.Environment(), [], []
        hits["CLIPS"] = found
        env.define_function(lambda *a: found.append(a), "hit")
        for n, (a, b) in enumerate(joins):
            env.build(f"(defrule j{n} (r{a} ?k ?a) (r{b} ?k ?b) => (hit ?a ?b))")
        # Through functions: clipspy's own fact objects leak, which makes it a hundred times slower.
        env.build("(deffunction drop (?i) (retract ?i) (run))")
        drop, adders = env.find_function("drop"), {}
        for name in dict(events):
            body = f"(bind ?i (fact-index (assert ({name} ?k ?v)))) (run) ?i"
            env.build(f"(deffunction add-{name} (?k ?v) {body})")
            adders[name] = env.find_function(f"add-{name}")
        for n, (name, row) in enumerate(events):
            kept.append(adders[name](*row))
            if n >= 1000:
                drop(kept[n - 1000])

    times = side_by_side({"Zhice": mine, "CLIPS": theirs})
    assert sorted(hits["Zhice"]) == sorted(hits["CLIPS"])
    report.faster("A stream against 100 join rules", times.pop("Zhice"), times, 2)


JOBS = [chain, branching, dense, generation, memory, points, manners, stream]

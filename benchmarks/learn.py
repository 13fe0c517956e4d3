"""Learning rules: beside Weka, wittgenstein and scikit-learn.

`accuracy` and `soybean` take minutes; they time nothing. Weka's jar is named by WEKA_JAR.
"""

import os
import sys
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold, cross_validate, train_test_split
from sklearn.tree import DecisionTreeClassifier

import zhice
from benchmarks.harness import ZHICE, Report, duration, peak_megabytes, run, side_by_side, timed
from zhice import examples
from zhice.learn import METHODS, RuleClassifier, Settings, TreeClassifier, generalise, learn_rules

SEED = 2718  # The defaults were chosen with the seeds 0 to 4.
TABLES = ["soybean", "vote", "mushroom", "car", "credit-g", "breast-cancer"]
WEKA = {  # Ten-fold accuracy and rules, by Weka 3.6.
    "J48": ([92.1, 96.8, 100, 92.1, 71.2, 73.4], [60, 6, 25, 123, 90, 11]),
    "PART": ([91.4, 96.8, 100, 95.4, 73.2, 71.3], [38, 6, 11, 62, 72, 17]),
    "JRip": ([91.4, 95.6, 100, 88.5, 72.4, 73.8], [27, 2, 8, 40, 4, 3]),
}
# The best time of each learner in a JVM that has warmed up.
WEKA_TIMER = """
import weka.classifiers.Classifier;
import weka.core.Instances;
public class Timer { public static void main(String[] files) throws Exception {
  for (String file : files) {
    Instances rows = weka.core.converters.ConverterUtils.DataSource.read(file);
    rows.setClassIndex(rows.numAttributes() - 1);
    for (String name : new String[] {"JRip", "PART"}) {
      long best = Long.MAX_VALUE, end = System.nanoTime() + 1500000000L;
      for (int round = 0; round < 3 || System.nanoTime() < end; round++) {
        long start = System.nanoTime();
        Classifier.forName("weka.classifiers.rules." + name, null).buildClassifier(rows);
        best = Math.min(best, System.nanoTime() - start);
      }
      System.out.println("time " + best / 1e9);
} } } }
"""
MEMORY = """
import numpy as np
from zhice import examples
from zhice.learn import generalise
from zhice.learn import TreeClassifier
from benchmarks.learn import noisy
TreeClassifier().fit(*noisy({rows}))
"""


def _path(report: Report, name: str) -> Path:
    if not report.data:
        sys.exit("give the folder of public data with --data")
    return report.data / "tables" / f"{name}.csv"


def _table(report: Report, name: str) -> tuple[pd.DataFrame, pd.Series]:
    frame = pd.read_csv(_path(report, name), keep_default_na=False, na_values=[""])
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def _folds(repeat: int = 0) -> StratifiedKFold:
    warnings.filterwarnings("ignore", "The least populated class")
    return StratifiedKFold(10, shuffle=True, random_state=SEED + repeat)


def accuracy(report: Report) -> None:
    """Three times ten folds, each decided by the written base of the other nine."""
    scores, sizes, model = [], [], RuleClassifier(random_state=SEED)
    for place, name in enumerate([*TABLES, "tic-tac-toe"]):
        X, y = _table(report, name)
        folds = [cross_validate(model, X, y, cv=_folds(n))["test_score"] for n in range(3)]
        scores.append(100 * np.mean(folds))
        rules = model.fit(X, y).learned_.rules
        sizes.append(len(rules.clauses))
        peers = [f"{p} {a[place]} / {r[place]}" for p, (a, r) in WEKA.items() if name in TABLES]
        ours = f"{scores[-1]:.1f} / {sizes[-1]} ({rules.method})"
        report.row(f"{name}: accuracy / rules", ours, ", ".join(peers))
    mean, total = np.mean(scores[:6]), sum(sizes[:6])
    peers = [f"{peer} {np.mean(a):.1f} / {sum(r)}" for peer, (a, r) in WEKA.items()]
    is_met = mean > max(np.mean(a) for a, _ in WEKA.values()) and total < sum(WEKA["PART"][1])
    target = "above all three, in fewer rules than PART" + ", missed" * (not is_met)
    report.row("The first six", f"{mean:.1f} / {total}", ", ".join(peers), "", target)


def soybean(report: Report) -> None:
    X, y = _table(report, "soybean")
    common = y.isin(y.value_counts().index[:15])
    X, y = X[common], y[common]
    for method in ("auto", "aq"):
        offers: list[tuple[str, list[str]]] = []
        for train, test in (split for n in range(3) for split in _folds(n).split(X, y)):
            model = RuleClassifier(method, random_state=SEED).fit(X.iloc[train], y.iloc[train])
            offers += zip(y.iloc[test], model.offers(X.iloc[test]), strict=True)
        first, among, size = np.mean([(o[0] == t, t in o, len(o)) for t, o in offers], axis=0)
        ours = f"first {first:.1%}, offered {among:.1%}, {size:.2f} offered a case"
        report.row(f"15 diseases, {len(y)} rows, {method}", ours, "AQ11 97.6%, experts 71.8%")


def noisy(rows: int, seed: int = SEED) -> tuple[np.ndarray, np.ndarray]:
    """Twenty columns, of which five matter, with one label in ten flipped."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 20))
    truth = X[:, 0] - X[:, 1] ** 2 + np.abs(X[:, 2]) * X[:, 3] + np.cos(2 * X[:, 4]) > -0.5
    return X, (truth ^ (random.random(rows) < 0.1)).astype(int)


def million(report: Report) -> None:
    (X, y), (unseen, truth) = noisy(1_000_000), noisy(100_000, SEED + 1)
    ours = TreeClassifier().fit(X[:100_000], y[:100_000])  # Loads the compiled code.
    seconds = min(timed(partial(ours.fit, X, y)) for _ in range(2))
    # As many leaves as ours: a full tree would take longer, and be less accurate.
    leaves = len(ours.learned_.rules.clauses)
    peer = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=SEED)
    theirs = timed(partial(peer.fit, X, y))
    report.faster("A tree on 1,000,000 rows by 20", seconds, {"scikit-learn": theirs}, 10)
    scores = [f"{model.score(unseen, truth):.2%}" for model in (ours, peer)]
    report.row(f"Its accuracy, with {leaves} leaves each", *scores)
    report.row(
        "Predicting 100,000 rows",
        *(duration(timed(partial(m.predict, unseen))) for m in (ours, peer)),
    )


def memory(report: Report) -> None:
    small, large = (
        peak_megabytes(sys.executable, "-c", MEMORY.format(rows=rows)) for rows in (60_000, 10**6)
    )
    table = 20 * 8 * (10**6 - 60_000) / 2**20
    ours = f"{large - small:.0f} MB ({large:.0f} MB in all)"
    job = "Peak memory added from 60,000 to 1,000,000 rows, with the table"
    report.within(job, ours, f"the table's {table:.0f} MB", (large - small) / table, 3)


def wittgenstein(report: Report) -> None:
    from wittgenstein import RIPPER

    for name in ("vote", "credit-g", "mushroom"):  # It learns only two classes.
        X, unseen, y, truth = train_test_split(*_table(report, name), random_state=SEED)
        ours, peer = RuleClassifier("list"), RIPPER(random_state=SEED)
        positive = y.value_counts().index[-1]
        for _ in range(3):
            ours.fit(X, y)
        fits = {
            "ours": partial(ours.fit, X, y),
            "peer": partial(peer.fit, X, y, pos_class=positive),
        }
        times = side_by_side(fits, 2)
        theirs = np.mean(np.array(peer.predict(unseen)) == (truth == positive))
        job = f"A list for {name}, accuracy {ours.score(unseen, truth):.1%} against {theirs:.1%}"
        report.faster(job, times["ours"], {"wittgenstein": times["peer"]}, 10)


def weka(report: Report) -> None:
    with TemporaryDirectory() as folder:
        (timer := Path(folder) / "Timer.java").write_text(WEKA_TIMER)
        jar = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
        lines = run("java", "-cp", jar, timer, *(_path(report, name) for name in TABLES))
    times = [float(line.split()[1]) for line in lines.splitlines() if line.startswith("time ")]
    total = np.zeros(4)
    for name, jrip, part in zip(TABLES, times[::2], times[1::2], strict=True):
        fit = partial(RuleClassifier("list").fit, *_table(report, name))
        whole = min(timed(fit) for _ in range(20))
        # Weka's time starts from a table that it has coded already, and so does ours.
        coded = learn_rules(_path(report, name), "class", "c45").examples
        ours = min(
            timed(lambda e=coded: METHODS["list"](replace(e), Settings())) for _ in range(20)
        )
        job = f"A list for {name} ({duration(whole)} from pandas; PART takes {duration(part)})"
        report.faster(job, ours, {"JRip": jrip}, 1)
        total += [ours, whole, jrip, part]
    job = f"All six ({duration(total[1])} from pandas; PART takes {duration(total[3])})"
    report.faster(job, total[0], {"JRip": total[2]}, 1)


def explained(report: Report) -> None:
    kb = zhice.load(examples.find("cup").folder / "cup.kb")
    bases = {"theory": kb, "rule": generalise(kb, "cup(mug)").shortcut}
    things, times, answers = range(2000), {}, []
    facts = {
        "grams": [(n, n % 700) for n in things],
        "part": [(n, piece) for n in things for piece in ("ear", "foot", "bowl")[n % 4 == 0 :]],
    }
    for name, base in bases.items():
        memory = base.memory()
        for relation, rows in facts.items():
            memory.add(relation, rows)
        ask = partial(memory.query, "cup(?x)")
        times[name] = timed(lambda a=ask: answers.append([bool(a({"x": n})) for n in things]))
    assert answers[0] == answers[1] and any(answers[0])
    report.faster("Is it a cup? 2,000 things, by the learned rule", times.pop("rule"), times)


def command(report: Report) -> None:
    for name in ("vote", "soybean"):
        work = partial(run, ZHICE, "learn", _path(report, name), "--target", "class")
        seconds = min(timed(work) for _ in range(2))
        report.row(f"`zhice learn` on {name}, with its ten folds", duration(seconds))


JOBS = [accuracy, soybean, million, memory, wittgenstein, weka, explained, command]

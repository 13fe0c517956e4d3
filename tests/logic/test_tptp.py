import pytest

from zhice import KnowledgeError
from zhice.logic import Status, load_tptp, parse_tptp, prove, show_formula, show_tstp


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("! [X] : p(X) => q", "∀X (p(X)) → q"),
        ("~ a = b & 'c' != 'it\\'s'", "a ≠ b ∧ c ≠ `it's`"),
        ("(p <= q) <~> $false /* a\ncomment */", "¬(q → p ↔ false)"),
        ("p(X), inference(x, [status(thm)], [f(1)]), [note]", "∀X (p(X))"),
    ],
)
def test_formulas(text, shown):
    assert (
        show_formula(parse_tptp(f"% A comment.\nfof(1, axiom, {text}).").axioms[0].formula) == shown
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tff(a, type, p: $i > $o).", "1:1: TFF is typed TPTP"),
        ("thf(a, axiom, p @ a).", "THF is typed TPTP"),
        ("fof(a, axiom, ! [X: $int] : p(X)).", "typed TPTP"),
        ("fof(a, axiom, $less(1, 2)).", r"\$less is not supported"),
        ("fof(a, axiom, p & q | r).", "use parentheses"),
        ("fof(a, axiom, P(a)).", "P is a variable"),
        ("fof(a, conjectur, p).", "did you mean 'conjecture'"),
        ("fof(a, axiom,\n p", "2:3: expected '\\)', but the file ends"),
        ("fof(a, axiom, p). /* open", "expected fof, cnf or include"),
        ("include('absent.ax').", "cannot find absent.ax"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(KnowledgeError, match=message):
        parse_tptp(text)


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ('fof(a, conjecture, "a" != "b" & 1 != 2).', Status.THEOREM),
        ("fof(a, conjecture, a != b).", Status.COUNTER_SATISFIABLE),
        ("fof(a, axiom, p(p) & ~p(p(p)) & ~p).", Status.SATISFIABLE),
        ("fof(a, axiom, p). fof(b, conjecture, p). fof(c, conjecture, q).", "CounterSatisfiable"),
        ("cnf(a, axiom, p(X)). cnf(b, negated_conjecture, ~p(a)).", Status.UNSATISFIABLE),
        ("cnf(a, axiom, $false).", Status.UNSATISFIABLE),
    ],
)
def test_meanings(text, status):
    assert prove(parse_tptp(text)).status == status


def test_a_question():
    [answer] = prove(parse_tptp("fof(a, axiom, p(b)). fof(q, question, ? [X] : p(X)).")).answers
    assert str(answer) == "X = b"


def test_includes(write, tmp_path, monkeypatch):
    (library := tmp_path / "library").mkdir()
    write("library/far.ax", "fof(far, axiom, q).")
    write("near.ax", "fof(one, axiom, p). fof(two, axiom, r).")
    monkeypatch.setenv("TPTP", str(library))
    problem = load_tptp(write("x.p", "include('near.ax', [two]). include('far.ax')."))
    assert [axiom.name for axiom in problem.axioms] == ["two", "far"]
    with pytest.raises(KnowledgeError, match="includes itself"):
        load_tptp(write("y.p", "include('y.p')."))
    with pytest.raises(KnowledgeError, match="no formula called three"):
        load_tptp(write("z.p", "include('near.ax', [three])."))


def test_a_derivation_reads_back(problem):
    result = prove(
        problem("axiom: forall 人 (聪明(人) -> P(人, 1)) and 聪明(li)", "goal: P(li, 1)")
    )
    text = show_tstp(result.proof)
    assert text.isascii() and "bind(" in text
    assert prove(parse_tptp(text)).proof


@pytest.mark.parametrize(
    ("a", "b"), [("1.0", "1.00"), ("1/2", "2/4"), ("-0", "0"), ("1e2", "100.0")]
)
def test_two_spellings_of_a_number_are_not_distinct(a, b):
    assert prove(parse_tptp(f"fof(g, conjecture, {a} = {b} & {a} != 7).")).status == Status.THEOREM

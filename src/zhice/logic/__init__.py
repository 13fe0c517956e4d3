"""First-order logic: a resolution and superposition prover whose every proof is checked.

>>> problem = parse_tptp('''
... fof(mortal, axiom, ![X]: (man(X) => mortal(X))).
... fof(socrates, axiom, man(socrates)).
... fof(goal, conjecture, mortal(socrates)).
... ''')
>>> print(prove(problem).status)
Theorem
"""

from zhice.logic.and_or import and_or_deduction
from zhice.logic.clause_form import clause_steps, clauses_in
from zhice.logic.formulas import Given, Problem
from zhice.logic.herbrand import herbrand_base, herbrand_universe
from zhice.logic.models import Model
from zhice.logic.natural import natural_deduction
from zhice.logic.notation import show_clause, show_formula, show_substitution, show_term
from zhice.logic.proof import Proof
from zhice.logic.prover import Answer, Result, Status, compare_strategies, prove
from zhice.logic.sentences import parse_term, problems_in
from zhice.logic.strategies import STRATEGIES, Strategy
from zhice.logic.terms import compose, mgu, substitute
from zhice.logic.tptp import load_tptp, parse_tptp
from zhice.logic.tstp import show_tstp

__all__ = [
    "STRATEGIES",
    "Answer",
    "Given",
    "Model",
    "Problem",
    "Proof",
    "Result",
    "Status",
    "Strategy",
    "and_or_deduction",
    "clause_steps",
    "clauses_in",
    "compare_strategies",
    "compose",
    "herbrand_base",
    "herbrand_universe",
    "load_tptp",
    "mgu",
    "natural_deduction",
    "parse_term",
    "parse_tptp",
    "problems_in",
    "prove",
    "show_clause",
    "show_formula",
    "show_substitution",
    "show_term",
    "show_tstp",
    "substitute",
]

"""How rules combine. A conclusion's declared type names its calculus."""

from zhice.decide.calculi.base import Conclusion, Part
from zhice.decide.calculi.certainty import Certainty
from zhice.decide.calculi.evidence import Evidence
from zhice.decide.calculi.first import First
from zhice.decide.calculi.fuzzy import Fuzzy
from zhice.decide.calculi.probability import Probability
from zhice.decide.calculi.totals import Collection, Sum
from zhice.language.types import EVIDENCE

__all__ = ["CALCULI", "Conclusion", "First", "Part"]

# Any other type takes the `First` rule that applies.
CALCULI: dict[str, type[Conclusion]] = {"sum": Sum, "list": Collection, "certainty": Certainty}
CALCULI |= {"probability": Probability, EVIDENCE: Evidence, "fuzzy": Fuzzy}

"""The formulas of reasoning under uncertainty, on plain numbers."""

from zhice.uncertainty.bayes import Clue, ImpossibleEvidence, posteriors, subjective_bayes
from zhice.uncertainty.certainty import belief_and_disbelief, certainty_factor, combine_certainties
from zhice.uncertainty.evidence import Evidence, combine_evidence
from zhice.uncertainty.network import Network, Node

__all__ = [
    "Clue",
    "Evidence",
    "ImpossibleEvidence",
    "Network",
    "Node",
    "belief_and_disbelief",
    "certainty_factor",
    "combine_certainties",
    "combine_evidence",
    "posteriors",
    "subjective_bayes",
]

"""Consultations: asking only for what a decision needs."""

from zhice.consult.session import Consultation, Question

__all__ = ["Consultation", "Question"]

"""Loading a knowledge base, and what can be done with one."""

from zhice.knowledge.base import KnowledgeBase
from zhice.knowledge.loading import load, parse

__all__ = ["KnowledgeBase", "load", "parse"]

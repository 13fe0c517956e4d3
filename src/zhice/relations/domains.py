"""Conclusions must keep to what their columns declare, as stated facts must."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial
from math import inf
from typing import Any

from zhice.relations.clauses import Atom, Clause, Var, rule_label
from zhice.relations.schema import FactError, Schema, value_in
from zhice.relations.values import Row, plain, show_fact, show_value
from zhice.tables import Domain

_KEPT = 4096  # The values of a column whose verdicts are remembered.


class Guard:
    """Checks the columns of a clause's head into which it could put a value that is not allowed.

    `faults` gives, for each such place, what is wrong with a value, or "". A column that declares
    nothing, or is copied from one that declares the same, is not among them.
    """

    def __init__(self, clause: Clause, schemas: Mapping[str, Schema]) -> None:
        self._clause, self._schema = clause, schemas.get(clause.head.relation)
        self.faults: dict[int, Callable[[Any], str]] = {}
        for place, (arg, domain) in enumerate(_columns(clause.head, schemas)):
            if domain and _is_narrow(domain):
                atoms = (c for c in clause.body if isinstance(c, Atom))
                copied = any((arg, domain) in _columns(atom, schemas) for atom in atoms)
                if not copied and (isinstance(arg, Var) or _fault(domain, arg)):
                    self.faults[place] = lru_cache(_KEPT)(partial(_fault, domain))

    def check(self, rows: Iterable[Row]) -> None:
        """Raises FactError for the first row that is not allowed."""
        for row in rows:
            for place, faults in self.faults.items():
                if fault := faults(row[place]):
                    assert self._schema
                    rule, schema = self._clause.rule, self._schema
                    raise FactError(
                        f"{rule_label(rule) if rule else 'a rule'} concludes "
                        f"{show_fact(schema.name, row[: schema.arity])}: "
                        f"{list(schema.domains)[place]}: {fault}"
                    )


def _columns(atom: Atom, schemas: Mapping[str, Schema]) -> list[tuple[Any, Domain | None]]:
    schema = schemas.get(atom.relation)
    return (
        list(zip(atom.args[: schema.arity], schema.domains.values(), strict=False))
        if schema
        else []
    )


def _is_narrow(domain: Domain) -> bool:
    listed = bool(domain.values) and not domain.other
    return listed or domain.kind == "integer" or (domain.low, domain.high) != (-inf, inf)


def _fault(domain: Domain, value: Any) -> str:
    try:
        read = value_in(domain, *plain([value]))
    except ValueError as error:
        return str(error)
    # A cell may be spelled loosely, but a conclusion is kept as it is, and would join with nothing.
    if read != value and str in (type(read), type(value)):
        return f"{show_value(value)} is not {show_value(read)}, as the column holds it"
    return ""

"""Frames, partitions and scripts, as the relations, facts and rules that they stand for.

Each slot is a relation between a frame and a value. A frame *offers* its value, its if-needed
result and its default to all below it, and the offer that nothing comes before is taken.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from functools import cache, partial
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, count
from typing import Any, NamedTuple

from zhice.errors import KnowledgeError, Span, did_you_mean
from zhice.language import show
from zhice.language.frames import Frame, Partition, Script, Slot
from zhice.language.names import Scope
from zhice.language.relations import Column, Fact, Relation
from zhice.language.syntax import (
    Apply,
    Call,
    Effect,
    Expr,
    Literal,
    Name,
    Node,
    Quantified,
    Range,
    Rule,
    Statement,
    Variable,
    parts_of,
    walk,
)
from zhice.language.types import mistake
from zhice.relations.clauses import HIDDEN, stated_name
from zhice.relations.schema import constant
from zhice.relations.strata import dependents

LINKS = ("isa", "ako")
UP, _BEFORE, _ORDER = f"{HIDDEN}up", f"{HIDDEN}before", f"{HIDDEN}order"
_X, _A, _B, _C, _J, _K, _V = map(Variable, ["self", "a", "b", "c", "j", "k", "value"])
_ANY = Name("_")
_PROCEDURES_FIRST = 1e9


class Allowed(NamedTuple):
    """What a slot may hold in a frame, and in all below it."""

    slot: str
    frame: str
    allows: Callable[[Any], bool]
    wording: str


def _atom(name: str, *args: Expr | str | int) -> Call:
    return Call(name, tuple(a if isinstance(a, Node) else Literal(a) for a in args))


def _not(expr: Expr) -> Expr:
    return Apply("not", (expr,))


def _all(*exprs: Expr) -> Expr:
    return Apply("and", exprs)


def _renamed(part: Any, names: Mapping[str, Expr]) -> Any:
    """A tree with expressions in place of some bare names."""
    if isinstance(part, Name):
        return names.get(part.name, part)
    if isinstance(part, tuple):
        return tuple(_renamed(item, names) for item in part)
    if not isinstance(part, Node):
        return part
    inner = (field.name for field in fields(part) if not field.kw_only)
    return replace(part, **{name: _renamed(getattr(part, name), names) for name in inner})


class _Translation:
    def __init__(self, statements: Sequence[Statement]) -> None:
        self.made: list[Statement] = []
        declared = (s for s in statements if isinstance(s, Relation))
        self._columns = {s.name.name: [column.name for column in s.columns] for s in declared}
        self.widths = {name: len(columns) for name, columns in self._columns.items()}
        self._numbers, self._offers = count(), dict[str, str]()

    def declare(self, name: str, columns: Sequence[str], span: Span) -> None:
        if name not in self.widths:
            self.widths[name] = len(columns)
            self.made.append(Relation(Name(name, span=span), tuple(map(Column, columns))))
        elif self.widths[name] != len(columns):
            message = f"{name} needs {len(columns)} columns here, and has {self.widths[name]}"
            raise mistake("wrong-arguments", span, message)

    def rule(self, head: Call, body: Expr, span: Span, because: str = "") -> None:
        name = f"{HIDDEN}{next(self._numbers)}"
        self.made.append(Rule(body, (Effect(head),), name, because=because, span=span))

    def frames(self, frames: Mapping[str, Frame], slots: Mapping[str, Span], span: Span) -> None:
        """Of the `slots`, one that no frame has is an inherited relation: its values add up."""
        for link in LINKS:
            self.declare(link, ["frame", "parent"], span)
            body = _all(_atom(link, _X, _C), _atom("ako", _C, _A))
            self.rule(_atom(link, _X, _A), body, span, "inheritance")
            self.rule(_atom(UP, _X, _A), _atom(link, _X, _A), span)
        for name, columns in ((UP, "xa"), (_BEFORE, "xba"), (_ORDER, "xba")):
            self.declare(name, columns, span)
        self.rule(_atom(UP, _X, _X), _atom(f"{HIDDEN}frame", _X), span)
        self.declare(f"{HIDDEN}frame", "x", span)
        nearer = _all(_atom(UP, _X, _B), _atom(UP, _B, _A), Apply("!=", (_A, _B)))
        self.rule(_atom(_BEFORE, _X, _B, _A), nearer, span)
        ordered = _all(_atom(UP, _X, _C), _atom(_ORDER, _C, _B, _A))
        self.rule(_atom(_BEFORE, _X, _B, _A), ordered, span)
        of_frames = {slot.name for frame in frames.values() for slot in frame.slots}
        for slot, place in slots.items():
            self.declare(slot, ["frame", "value"], place)
            if slot in of_frames:
                self._inherited(slot, place)
                continue
            for link in LINKS:
                body = _all(_atom(link, _X, _A), _atom(slot, _A, _V))
                self.rule(_atom(slot, _X, _V), body, place, "inheritance")
        for name, line in lineages(frames).items():
            frame = frames[name]
            self.made.append(Fact(_atom(f"{HIDDEN}frame", name)))
            self.made += [Fact(_atom(frame.link, name, parent)) for parent in frame.parents]
            if len(frame.parents) > 1:
                self.made += [
                    Fact(_atom(_ORDER, name, *pair)) for pair in combinations(line[1:], 2)
                ]
            limits = allowed_values([frames[above] for above in line])
            for own in frame.slots:
                _check_values(own, limits)
                self._facets(name, own, slots)

    def _inherited(self, slot: str, span: Span) -> None:
        offer, beaten, own = f"{HIDDEN}offer {slot}", f"{HIDDEN}beaten {slot}", stated_name(slot)
        self.declare(offer, "xakv", span)
        self.declare(beaten, "xak", span)
        self.rule(_atom(offer, _X, _A, 0, _V), _all(_atom(UP, _X, _A), _atom(own, _A, _V)), span)
        self._offers[slot] = offer
        mine = _atom(offer, _X, _A, _K, _ANY)
        for rival in (
            _all(_atom(offer, _X, _B, _ANY, _ANY), _atom(_BEFORE, _X, _B, _A)),
            _all(_atom(offer, _X, _A, _J, _ANY), Apply("<", (_J, _K))),
        ):
            self.rule(_atom(beaten, _X, _A, _K), _all(mine, rival), span)
        free = _not(_atom(own, _X, _ANY)), _not(_atom(beaten, _X, _A, _K))
        body = _all(_atom(offer, _X, _A, _K, _V), *free)
        self.rule(_atom(slot, _X, _V), body, span, "inheritance")

    def offer_conclusions(self, rules: Sequence[Rule]) -> None:
        """A value that a rule concludes counts as the frame's own, unless the rule rests on it."""
        every = [*rules, *(made for made in self.made if isinstance(made, Rule))]
        following = cache(partial(dependents, rules=every))
        for rule in rules:
            for head in (effect.target for effect in rule.effects if not effect.verb):
                if not isinstance(head, Call) or head.name not in self._offers:
                    continue
                parts = (part for expr in (rule.condition, *head.args) for part in walk(expr))
                if following(head.name).isdisjoint(p.name for p in parts if isinstance(p, Call)):
                    self._offer(head, rule)

    def _offer(self, head: Call, rule: Rule) -> None:
        told = f"{HIDDEN}told {head.name}"
        if told not in self.widths:
            self.declare(told, self._columns.get(head.name, ["frame", "value"]), rule.span)
            offer, own = self._offers[head.name], _atom(told, _A, _V)
            self.rule(_atom(offer, _X, _A, 0, _V), _all(_atom(UP, _X, _A), own), rule.span)
            self.rule(_atom(offer, _A, _A, 0, _V), own, rule.span)
        self.rule(replace(head, name=told), rule.condition, rule.span, rule.label)

    def _facets(self, frame: str, slot: Slot, slots: Mapping[str, Span]) -> None:
        name, span, below = slot.name, slot.span, _atom(UP, _X, frame)
        offer, own = f"{HIDDEN}offer {name}", _atom(stated_name(name), _X, _V)
        self.made += [Fact(_atom(name, frame, value)) for value in slot.values]
        if slot.default:
            self.rule(_atom(offer, _X, frame, 2, slot.default), below, span, f"{frame}'s default")
        if slot.needed:
            read = {p.name: p.span for p in walk(slot.needed) if isinstance(p, Name)}
            for word in read.keys() - {*slots, "_"} if not _has_atoms(slot.needed, self) else ():
                hint = did_you_mean(word, slots, "quote it, if it is text")
                raise mistake("unknown-name", read[word], f"there is no slot {word!r}", hint)
            names = {word: Variable(word) for word in read if word in slots}
            body = _all(below, *(_atom(word, _X, variable) for word, variable in names.items()))
            head = _atom(offer, _X, frame, 1, _renamed(slot.needed, names))
            self.rule(head, body, span, f"{frame}'s if-needed: {show(slot.needed)}")
        procedures = [(_all(own, below), slot.added, f"{frame}.{name} if added")]
        if slot.removed:
            had = _atom(f"{HIDDEN}had {frame}.{name}", _X, _V)
            self.declare(had.name, "xv", span)
            undone = (Effect(had, "remove"), *slot.removed)
            procedures.append(
                (_all(own, below), (Effect(had, "add"),), f"{frame}.{name} is watched")
            )
            procedures.append((_all(had, _not(own)), undone, f"{frame}.{name} if removed"))
        self.made += [
            Rule(condition, effects, label, _PROCEDURES_FIRST, span=span)
            for condition, effects, label in procedures
            if effects
        ]

    def partition(self, partition: Partition) -> None:
        """What exists for each match of the condition gets a node, named after that match."""
        match partition.formula:
            case Quantified("forall", every, Apply("->", (condition, claim))):
                names: dict[str, Expr] = {name: Variable(name) for name in every}
            case _:
                hint = "write it as 'forall x (ARCS -> exists y (ARCS))'"
                raise mistake(
                    "syntax", partition.formula.span, "expected a 'forall' with '->'", hint
                )
        if isinstance(claim, Quantified) and claim.quantifier == "exists":
            owner = [part for name in every for part in (Literal(" of "), Variable(name))]
            names |= {name: Call("concat", (Literal(name), *owner)) for name in claim.names}
            claim = claim.body
        for arc in parts_of(claim) if isinstance(claim, Apply) and claim.op == "and" else [claim]:
            if not isinstance(arc, Call):
                raise mistake("syntax", arc.span, "expected arcs joined by 'and'")
            label = f"the partition {partition.name.name}"
            self.rule(_renamed(arc, names), _renamed(condition, names), partition.span, label)

    def script(self, script: Script) -> None:
        """A scene that is stated casts its roles, and implies the scenes before it."""
        name, span, lead = script.name.name, script.span, Variable(script.roles[0].name)
        roles = {role.name: f"{HIDDEN}{name} {role.name}" for role in script.roles}
        reached = f"{HIDDEN}{name} scenes"
        self.declare(reached, "xk", span)
        for role in script.roles[1:]:
            cast, told = roles[role.name], f"{roles[role.name]} told"
            self.declare(cast, "xv", span)
            self.declare(told, "xv", span)
            self.rule(_atom(cast, _X, _V), _atom(told, _X, _V), span)
            untold = _all(_atom(reached, _X, _ANY), _not(_atom(told, _X, _ANY)))
            self.rule(_atom(cast, _X, role.default or f"some {role.name}"), untold, span)
        last = Variable(f"{HIDDEN}scene")
        for number, written in enumerate(script.scenes):
            scene = _renamed(written, {role: Variable(role) for role in roles})
            parts = {p.name: p for p in scene.args if isinstance(p, Variable) and p.name in roles}
            self.declare(scene.name, [show(arg).lstrip("?") for arg in written.args], written.span)
            if parts.pop(lead.name, None):
                seen = Call(stated_name(scene.name), scene.args)
                self.rule(_atom(reached, lead, number), seen, span)
                for part, variable in parts.items():
                    self.rule(_atom(f"{roles[part]} told", lead, variable), seen, span)
            casting = (_atom(roles[role], lead, variable) for role, variable in parts.items())
            body = _all(_atom(reached, lead, last), Apply("<", (Literal(number), last)), *casting)
            self.rule(scene, body, written.span, f"scene {number + 1} of the script {name}")


def _has_atoms(expr: Expr, translation: _Translation) -> bool:
    return any(isinstance(part, Call) and part.name in translation.widths for part in walk(expr))


def translated(statements: Sequence[Statement], scope: Scope) -> list[Statement]:
    """The statements, and those that their frames, partitions and scripts stand for."""
    translation, frames = _Translation(statements), dict[str, Frame]()
    slots: dict[str, Span] = {}
    for s in statements:
        if isinstance(s, Relation) and s.kind == "inherited":
            slots[s.name.name] = s.span
        elif isinstance(s, Frame):
            if frames.setdefault(s.name.name, s) is not s:
                scope.report("duplicate-name", s.name.span, "this frame is defined twice")
            slots = {slot.name: slot.span for slot in s.slots} | slots
    for s in statements:
        try:
            if isinstance(s, Partition):
                translation.partition(s)
            elif isinstance(s, Script):
                translation.script(s)
            elif (
                isinstance(s, Frame | Relation)
                and (frames or slots)
                and UP not in translation.widths
            ):
                translation.frames(frames, slots, s.span)
        except KnowledgeError as error:
            scope.errors += error.diagnostics
            scope.excused.update(slots)
    translation.offer_conclusions([s for s in statements if isinstance(s, Rule)])
    return [*statements, *translation.made]


def lineages(frames: Mapping[str, Frame]) -> dict[str, list[str]]:
    """Each frame and those above it, nearest first and parents from left to right (C3)."""
    parents = {name: [parent.name for parent in frame.parents] for name, frame in frames.items()}
    for parent in (p for frame in frames.values() for p in frame.parents if p.name not in frames):
        hint = did_you_mean(parent.name, frames, f"declare it: 'frame {parent.name}'")
        raise mistake("unknown-name", parent.span, f"there is no frame {parent.name!r}", hint)
    try:
        order = list(TopologicalSorter(parents).static_order())
    except CycleError as error:
        message = f"these inherit from each other: {' → '.join(error.args[1])}"
        raise mistake("cycle", frames[error.args[1][0]].name.span, message) from None
    lines: dict[str, list[str]] = {}
    for name in order:
        line, rest = [name], [*(lines[parent] for parent in parents[name]), parents[name]]
        while len(parents[name]) > 1 and (rest := list(filter(None, rest))):
            heads = [part[0] for part in rest if not any(part[0] in other[1:] for other in rest)]
            if not heads:
                message = f"the parents of {name} cannot be put in one order"
                raise mistake("cycle", frames[name].name.span, message, "list the nearer first")
            line.append(heads[0])
            rest = [part[part[0] == heads[0] :] for part in rest]
        lines[name] = line + (rest[0] if rest else [])
    return lines


def allowed_values(statements: Sequence[Statement]) -> list[Allowed]:
    return [
        Allowed(slot.name, frame.name.name, _allowing(slot.allowed), f"in {show(slot.allowed)}")
        for frame in statements
        if isinstance(frame, Frame)
        for slot in frame.slots
        if slot.allowed
    ]


def _allowing(allowed: Expr) -> Callable[[Any], bool]:
    if not isinstance(allowed, Range):
        return frozenset(map(constant, parts_of(allowed))).__contains__
    low, high = (end and constant(end) for end in (allowed.low, allowed.high))

    def within(value: Any) -> bool:
        try:
            under = high is None or (value < high if allowed.below_high else value <= high)
            return bool(under and (low is None or value >= low))
        except TypeError:
            return False

    return within


def _check_values(slot: Slot, limits: Sequence[Allowed]) -> None:
    for value in (*slot.values, *filter(None, [slot.default])):
        for limit in limits:
            if limit.slot == slot.name and not limit.allows(constant(value)):
                message = f"{show(value)} is not allowed: for {limit.frame} it is {limit.wording}"
                raise mistake("unknown-value", value.span, message)

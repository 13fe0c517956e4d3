"""The statements about structured knowledge: `frame`, `partition` and `script`."""

from __future__ import annotations

from collections.abc import Iterator

from zhice.language.cases import _effect
from zhice.language.expressions import collection, expression, name, value
from zhice.language.printer import show, show_all, show_name
from zhice.language.relations import atom, choices
from zhice.language.syntax import (
    Call,
    Effect,
    Expr,
    Literal,
    Name,
    Node,
    Range,
    Set,
    Statement,
    Word,
    node,
)
from zhice.language.tokens import Cursor, Token


@node
class Slot(Node):
    """One line of a frame. `allowed` is a set or a range."""

    name: str
    values: tuple[Literal | Word, ...] = ()
    default: Literal | Word | None = None
    allowed: Expr | None = None
    needed: Expr | None = None
    added: tuple[Effect, ...] = ()
    removed: tuple[Effect, ...] = ()


@node
class Frame(Statement):
    """`link` is "isa" for an instance, "ako" for a subclass, and "" with no parents."""

    name: Name
    link: str = ""
    parents: tuple[Name, ...] = ()
    slots: tuple[Slot, ...] = ()


@node
class Partition(Statement):
    """A quantified statement in a network: `forall x (ARCS -> exists y (ARCS))`."""

    name: Name
    formula: Expr


@node
class Role(Node):
    name: str
    default: Literal | Word | None = None


@node
class Script(Statement):
    """Scenes in their usual order. The first role tells one episode from another."""

    name: Name
    roles: tuple[Role, ...]
    scenes: tuple[Call, ...]


def _lines(cursor: Cursor) -> Iterator[Cursor]:
    """A cursor for each line of a statement. A line goes on while a bracket is open."""
    tokens: list[Token] = []
    depth = 0
    while cursor.token.kind != "end":
        depth += cursor.at("(", "{") - cursor.at(")", "}")
        tokens.append(cursor.take())
        if cursor.token.kind == "end" or (cursor.starts_line and depth <= 0):
            yield (line := Cursor(cursor.source, tokens))
            if line.token.kind != "end":
                line.expected("the end of the line", "give each slot, role or scene its own line")
            tokens = []


def frame(cursor: Cursor) -> Frame:
    first, lines = cursor.token, _lines(cursor)
    (head := next(lines)).take()
    called, link = name(head), head.accept("isa", "ako")
    parents = head.several(name) if link else ()
    slots: dict[str, Slot] = {}
    for slot in map(_slot, lines):
        if slots.setdefault(slot.name, slot) is not slot:
            hint = "write all of its values and facets on one line"
            cursor.fail(f"the slot {slot.name!r} is given twice", hint, slot.span)
    return Frame(called, link, parents, tuple(slots.values()), span=cursor.since(first))


def _slot(cursor: Cursor) -> Slot:
    first, called = cursor.token, name(cursor).name
    values: tuple[Literal | Word, ...] = ()
    allowed: Expr | None = None
    default, needed = None, None
    procedures: dict[str, tuple[Effect, ...]] = {}
    while cursor.token.kind != "end":
        start = cursor.token
        if not values and cursor.accept("=", "is"):
            values = cursor.several(value)
        elif not default and cursor.accept("default"):
            default = value(cursor)
        elif not allowed and cursor.accept("one"):
            cursor.expect("of")
            allowed = Set(choices(cursor), span=cursor.since(start))
        elif not allowed and cursor.accept("in"):
            if not isinstance(allowed := collection(cursor), Range | Set):
                cursor.fail("expected a range or a set", span=allowed.span)
        elif cursor.accept("if"):
            when = cursor.expect("needed", "added", "removed")
            cursor.accept("then")
            if when == "needed":
                needed = expression(cursor)
            else:
                procedures[when] = cursor.several(_effect)
        else:
            hint = "write '= VALUE', 'default', 'one of', 'in', or 'if needed', 'added', 'removed'"
            cursor.expected("a facet of the slot", hint)
    return Slot(called, values, default, allowed, needed, span=cursor.since(first), **procedures)


def partition(cursor: Cursor) -> Partition:
    first, called = cursor.take(), name(cursor)
    cursor.expect(":")
    return Partition(called, expression(cursor), span=cursor.since(first))


def script(cursor: Cursor) -> Script:
    first, lines = cursor.token, _lines(cursor)
    (head := next(lines)).take()
    called, roles, scenes = name(head), list[Role](), list[Call]()
    for line in lines:
        if line.expect("role", "scene") == "role":
            roles += line.several(_role)
        else:
            scenes.append(atom(line))
    if not (roles and scenes):
        cursor.fail("a script needs a role and a scene", span=called.span)
    return Script(called, tuple(roles), tuple(scenes), span=cursor.since(first))


def _role(cursor: Cursor) -> Role:
    first, called = cursor.token, name(cursor).name
    default = value(cursor) if cursor.accept("default") else None
    return Role(called, default, span=cursor.since(first))


STATEMENTS = {"frame": frame, "partition": partition, "script": script}


@show.register
def _show_slot(slot: Slot) -> str:
    listed = slot.allowed.args if isinstance(slot.allowed, Set) else ()
    facets = {
        "=": slot.values,
        "one of": listed,
        "in": [slot.allowed] if slot.allowed and not listed else [],
        "default": [slot.default] if slot.default else [],
        "if needed": [slot.needed] if slot.needed else [],
        "if added": slot.added,
        "if removed": slot.removed,
    }
    shown = [f"{word} {show_all(parts)}" for word, parts in facets.items() if parts]
    return " ".join([show_name(slot.name), *shown])


@show.register
def _show_frame(declared: Frame) -> str:
    parents = f" {declared.link} {show_all(declared.parents)}" if declared.parents else ""
    return "\n  ".join([f"frame {show(declared.name)}{parents}", *map(show, declared.slots)])


@show.register
def _show_partition(declared: Partition) -> str:
    return f"partition {show(declared.name)}: {show(declared.formula)}"


@show.register
def _show_role(role: Role) -> str:
    return f"role {show_name(role.name)}" + (
        f" default {show(role.default)}" if role.default else ""
    )


@show.register
def _show_script(declared: Script) -> str:
    scenes = [f"scene {show(scene)}" for scene in declared.scenes]
    return "\n  ".join([f"script {show(declared.name)}", *map(show, declared.roles), *scenes])

"""Winston's learning of a structure from examples and near misses.

Each scene is a semantic network, held as facts whose first column names the scene:

    relation example(scene, verdict)      # yes or no, in the order of teaching
    relation kind(scene, part, class)     # what each part is
    relation subclass(class, parent)      # optional
    relation supports(scene, a, b)        # and any other links between parts
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import combinations

from zhice.errors import ZhiceError, listing
from zhice.explain import Edge, Graph, Observer, Step
from zhice.knowledge import KnowledgeBase
from zhice.language.relations import Column, Relation
from zhice.language.syntax import (
    Apply,
    Call,
    Effect,
    Expr,
    Literal,
    Name,
    Rule,
    Set,
    Statement,
    Variable,
)
from zhice.learn.mapping import Fact, carried, correspond, fact_text, things_in
from zhice.learn.writing import all_of
from zhice.tables.cells import BOOLEANS, fold, show_cell

SEEN, MUST, MUST_NOT = "", "must ", "must not "
_GIVEN = {"example": 2, "kind": 3, "subclass": 2}


@dataclass
class Scene:
    kinds: dict[str, str] = field(default_factory=dict)
    links: list[Fact] = field(default_factory=list)

    def facts(self) -> list[Fact]:
        """Everything by which parts are matched. That each is a part lets any two correspond."""
        parts = [("", part) for part in self.kinds]
        return [*self.links, *((f"kind {c}", part) for part, c in self.kinds.items()), *parts]


class Structure:
    """The evolving model: a class for each part, and how much each link is insisted on."""

    def __init__(self, first: Scene, parents: Mapping[str, str]) -> None:
        self.kinds, self.parents = dict(first.kinds), parents
        self.links = dict.fromkeys(first.links, SEEN)

    def _seen_as_model(self, scene: Scene) -> Scene:
        """The scene in the model's own names, without the parts that the model lacks."""
        model = Scene(self.kinds, [link for link, how in self.links.items() if how != MUST_NOT])
        names = correspond(scene.facts(), model.facts()).things
        links = [carried(link, names) for link in scene.links if names.keys() >= {*things_in(link)}]
        return Scene({names[p]: c for p, c in scene.kinds.items() if p in names}, links)

    def generalise(self, example: Scene) -> list[str]:
        scene, changes = self._seen_as_model(example), []
        for link, how in list(self.links.items()):
            if (link in scene.links) == (how == MUST_NOT):
                del self.links[link]
                changes.append(f"drop {how}{fact_text(link)}")
        for part, old in list(self.kinds.items()):
            above = self._classes(scene.kinds[part]) if part in scene.kinds else None
            if above is None:
                del self.kinds[part]
                self.links = {k: v for k, v in self.links.items() if part not in things_in(k)}
                changes.append(f"drop the part {part}")
            elif old not in above:
                self.kinds[part] = next(c for c in self._classes(old) if c in above)
                changes.append(f"{part} is any {self.kinds[part] or 'thing'}, not only a {old}")
        return changes

    def specialise(self, near_miss: Scene) -> list[str]:
        """Insist on the one difference. Several links of one relation count as one."""
        scene = self._seen_as_model(near_miss)
        lacking = [k for k, how in self.links.items() if how != MUST_NOT and k not in scene.links]
        extra = [link for link in scene.links if self.links.get(link, MUST_NOT) == MUST_NOT]
        if any(self.links.get(link) for link in lacking + extra) or any(
            part not in scene.kinds or kind not in self._classes(scene.kinds[part])
            for part, kind in self.kinds.items()
        ):
            return ["the model rejects it already"]
        # Winston ranks the differences: a link that is lacking comes before one that is extra.
        links, how = (lacking, MUST) if lacking else (extra, MUST_NOT)
        if len({link[0] for link in links}) != 1:
            return ["it is no near miss, for no one difference explains it"]
        self.links |= dict.fromkeys(links, how)
        return [how + fact_text(link) for link in links]

    def _classes(self, kind: str) -> list[str]:
        """The class and those above it, up to "", which is anything."""
        found = [kind]
        while found[-1]:
            parent = self.parents.get(found[-1], "")
            found.append("" if parent in found else parent)
        return found

    def network(self) -> Graph:
        nodes = {part: f"{part}: {kind or 'anything'}" for part, kind in self.kinds.items()}
        edges = [Edge(link[1], link[-1], how + link[0]) for link, how in self.links.items()]
        return Graph(nodes, edges)

    def statements(self, concept: str) -> list[Statement]:
        """A relation of the scenes that fit. Links that were only seen are not required."""
        scene = Variable("scene")
        parts = {
            p: Variable(p if p.isidentifier() and p != "scene" else f"part_{n}")
            for n, p in enumerate(self.kinds)
        }
        tests: list[Expr] = []
        for part, kind in self.kinds.items():
            below = sorted(c for c in {kind, *self.parents} if kind in self._classes(c))
            if kind and len(below) > 1:
                found = Variable(f"{parts[part].name}_class")
                tests.append(Call("kind", (scene, parts[part], found)))
                tests.append(Apply("in", (found, Set(tuple(map(Literal, below))))))
            else:
                exact = Literal(kind) if kind else Name("_")
                tests.append(Call("kind", (scene, parts[part], exact)))
        for link, how in self.links.items():
            call = Call(
                link[0], (scene, *(parts[a] if a in parts else Literal(a) for a in link[1:]))
            )
            tests += [call if how == MUST else Apply("not", (call,))] if how else []
        tests += [Apply("!=", pair) for pair in combinations(parts.values(), 2)]
        rule = Rule(all_of(tests), (Effect(Call(concept, (scene,))),), concept)
        return [Relation(Name(concept), (Column("scene"),)), rule]


def learn_structure(
    kb: KnowledgeBase, concept: str, observe: Observer | None = None
) -> KnowledgeBase:
    """The base with a rule for `concept(scene)`. Raises ZhiceError if that misjudges an example."""
    rows = _facts(kb)
    verdicts = {scene: BOOLEANS.get(fold(str(verdict))) for scene, verdict in rows.pop("example")}
    if None in verdicts.values() or not next(iter(verdicts.values()), False):
        raise ZhiceError("each example is yes or no, and the first must be a yes")
    parents: dict[str, str] = dict(rows.pop("subclass", ()))
    scenes = {name: Scene() for name in verdicts}
    for name, part, kind in rows.pop("kind"):
        scenes.get(name, Scene()).kinds[show_cell(part)] = kind
    for relation, found in rows.items():
        for name, *parts in found:
            link, scene = (relation, *map(show_cell, parts)), scenes.get(name)
            if scene and (strays := [part for part in link[1:] if part not in scene.kinds]):
                raise ZhiceError(
                    f"in {name}, {fact_text(link)} links {strays[0]}, which has no kind"
                )
            if scene and parts:
                scene.links.append(link)
    model = None
    for name, is_example in verdicts.items():
        if not scenes[name].kinds:
            raise ZhiceError(f"the scene {name} has no parts; give each a kind")
        if model is None:
            model, changes = Structure(scenes[name], parents), ["it is the first model"]
        else:
            changes = (model.generalise if is_example else model.specialise)(scenes[name])
        if observe:
            role = "an example" if is_example else "a near miss"
            observe(
                Step(f"{name} is {role}: {'; '.join(changes) or 'no change'}", [model.network()])
            )
    assert model
    learned = kb.extended(model.statements(concept))
    accepted = {name for (name,) in learned.memory().facts(concept)}
    if wrong := [name for name, verdict in verdicts.items() if verdict != (name in accepted)]:
        raise ZhiceError(
            f"the model misjudges {listing(wrong)}; give near misses that differ in one way each"
        )
    return learned


def _facts(kb: KnowledgeBase) -> dict[str, list[Fact]]:
    widths = {s.name.name: len(s.columns) for s in kb.statements if isinstance(s, Relation)}
    if any(({"subclass": 2} | widths).get(name) != width for name, width in _GIVEN.items()):
        raise ZhiceError(
            "scenes need the relations example(scene, verdict) and kind(scene, part, class)"
        )
    memory = kb.memory()
    return {name: memory.facts(name) for name in widths}

"""The explanation tree."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

Status = Literal["", "true", "false", "unknown"]

MARKS = {"": "", "true": "✓ ", "false": "✗ ", "unknown": "? "}
_DEEPEST = 40


def number_text(value: float, digits: int = 15) -> str:
    """A number as a spreadsheet shows it.

    >>> number_text(0.1 + 0.2), number_text(27000.0), number_text(2 / 3, 4)
    ('0.3', '27000', '0.6667')
    """
    if abs(value) < 2**53 and value == int(value):
        return str(int(value))
    whole_digits = len(f"{abs(value):.0f}")
    return f"{value + 0.0:.{min(15, max(digits, whole_digits))}g}"


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Explanation:
    """A claim, and what it rests on: all of its children, or any of them if `join` is "or".

    `kind` says what the node is ("conclusion", "rule", "input") and `data` holds the same facts
    as `text`, for programs. Nodes may be shared and nested to any depth.

    >>> print(Explanation("wet", (Explanation("it rains", status="true"),)))
    wet
    └─ ✓ it rains
    """

    text: str
    children: tuple[Explanation, ...] = ()
    kind: str = ""
    status: Status = ""
    join: Literal["and", "or"] = "and"
    data: Mapping[str, Any] = field(default_factory=dict)

    def walk(self) -> Iterator[Explanation]:
        """Each node once, parents first."""
        seen, stack = set(), [self]
        while stack:
            if (node := stack.pop()) not in seen:
                seen.add(node)
                yield node
                stack.extend(reversed(node.children))

    def unfolded(self) -> Explanation:
        """The tree as it is shown: shared parts once, and deep parts continued under the root."""
        shown: set[Explanation] = set()
        postponed: dict[Explanation, None] = {}
        queue: list[Explanation] = []

        def copy(node: Explanation, depth: int) -> Explanation:
            if not node.children:
                return node
            if node in shown:
                return replace(node, text=f"{node.text} (see above)", children=())
            if depth >= _DEEPEST or (node in postponed and depth > 1):
                if node not in postponed:
                    postponed[node] = None
                    queue.append(node)
                return replace(node, text=f"{node.text} (continued below)", children=())
            shown.add(node)
            return replace(node, children=tuple(copy(c, depth + 1) for c in node.children))

        root = copy(self, 0)
        continued = [copy(node, 1) for node in queue]  # The queue grows as it is read.
        return replace(root, children=(*root.children, *continued))

    def to_dict(self) -> dict[str, Any]:
        """The tree as values that JSON can hold."""

        def plain(node: Explanation) -> dict[str, Any]:
            fields = {"text": node.text, "kind": node.kind, "status": node.status, **node.data}
            return {**fields, "join": node.join, "children": [plain(c) for c in node.children]}

        return plain(self.unfolded())

    def to_svg(self) -> str:
        """The AND/OR tree: an arc ties the branches that are all needed."""
        from zhice.explain.svg import tree_svg

        return tree_svg(self.unfolded())

    _repr_svg_ = to_svg

    def __str__(self) -> str:
        def lines(node: Explanation, first: str, rest: str) -> Iterator[str]:
            head, *more = node.text.split("\n")
            yield first + MARKS[node.status] + head
            yield from (rest + ("│ " if node.children else "  ") + line for line in more)
            for index, child in enumerate(node.children, 1):
                fork, rail = ("└─ ", "   ") if index == len(node.children) else ("├─ ", "│  ")
                yield from lines(child, rest + fork, rest + rail)

        return "\n".join(lines(self.unfolded(), "", ""))

    def __repr__(self) -> str:
        return f"<Explanation {self.text!r}>"

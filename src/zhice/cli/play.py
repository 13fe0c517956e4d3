"""Play against alpha-beta, or ask it for the best move.

zhice play tic-tac-toe
zhice play connect-four --second --seconds 2
zhice play split-coins --coins 9
zhice play connect-four --moves 4453 --best --depth 10
zhice play tic-tac-toe --best --depth 2 --svg tree.svg

At your turn, type a move, `hint`, `undo` or `quit`.
"""

from __future__ import annotations

import sys
import unicodedata
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from zhice import search
from zhice.cli import common
from zhice.cli.search import budget, limit_arguments
from zhice.errors import ZhiceError, listing

_GAMES: dict[str, Callable[[str], search.Game[Any]]] = {
    "tic-tac-toe": search.tic_tac_toe,
    "connect-four": search.connect_four,
}
_SECONDS = 2.0


def arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("game", metavar="GAME", choices=[*_GAMES, "split-coins"], help="%(choices)s")
    add("--moves", default="", help="start after these moves: 4453, or 6+1,4+2")
    add("--coins", metavar="N", type=int, help="the pile of split-coins (default 7)")
    add("--second", action="store_true", help="let the computer move first")
    add("--depth", metavar="N", type=int, help=f"plies to look ahead (default: for {_SECONDS:g} s)")
    add = parser.add_argument_group("analysing one position").add_argument
    add("--best", action="store_true", help="print the best move and its line, and do not play")
    add("--json", action="store_true", help="print that as JSON")
    add("--tree", action="store_true", help="print the tree, with its cut-offs marked")
    add("--svg", metavar="FILE", type=Path, help="draw that tree")
    add("--minimax", action="store_true", help="search every node")
    limit_arguments(parser)


def run(args: Namespace) -> int:
    if args.game not in _GAMES:
        pile = search.split_coins(7 if args.coins is None else args.coins)
        game: search.Game[Any] = pile.after(args.moves.replace(",", " ").split())
    elif args.coins is not None:
        raise ZhiceError(f"--coins does not apply to {args.game}")
    else:
        game = _GAMES[args.game](args.moves)
    limits = budget(args) if args.depth or args.nodes else budget(args, seconds=_SECONDS)
    think = partial(search.minimax if args.minimax else search.alpha_beta, game, budget=limits)
    if not (args.best or args.json or args.tree or args.svg):
        return _play(game, partial(think, depth=args.depth), not args.second)
    decision = think(depth=args.depth, draw=bool(args.tree or args.svg))
    tree = decision.tree if args.tree else None
    if args.json:
        common.print_json(decision.to_dict() | ({"tree": tree.to_dict()} if tree else {}))
    else:
        best = f"best move: {decision.actions[0]}" if decision.actions else "the game is over"
        print(*filter(None, [game.show(game.start), tree, best, decision]), sep="\n")
    if args.svg and decision.tree:
        common.save(args.svg, decision.tree.to_svg())
    return 0


def _play(game: search.Game[Any], think: Callable[[Any], search.Decision[Any]], yours: bool) -> int:
    position, earlier = game.start, []
    while legal := game.legal(position):
        if not yours:
            decision = think(position)
            print(f"I play {decision.actions[0]} ({decision.verdict}).")
            position, yours = decision.move, True
            continue
        print(f"\n{game.show(position)}\nYour move ({listing(legal, 'or')}): ", end="", flush=True)
        line = sys.stdin.readline()
        word = "".join(unicodedata.normalize("NFKC", line).lower().split())
        if not sys.stdin.isatty():
            print(word)
        if not line or word in ("q", "quit", "exit"):
            print("The game was not finished.")
            return 0
        if move := next((m for m in legal if sorted(m.split("+")) == sorted(word.split("+"))), ""):
            earlier.append(position)
            position, yours = legal[move], False
        elif word == "hint":
            print(think(position))
        elif word == "undo":
            position = earlier.pop() if earlier else position
        else:
            print(f"{word!r} is not a move here. You can also type hint, undo or quit.")
    result = (game.result(position) or 0) * (1 if yours else -1)
    print(f"\n{game.show(position)}\n{['A draw.', 'You win.', 'I win.'][result]}")
    return 0

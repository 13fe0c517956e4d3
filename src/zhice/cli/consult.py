"""Decide one case by asking only for what it needs.

zhice consult spring.kb
zhice consult loans.kb --set amount=50000 --goal decision --save talk.json
zhice consult loans.kb --resume talk.json
"""

from __future__ import annotations

import io
import json
import re
import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout, suppress
from importlib import import_module
from pathlib import Path
from typing import cast

from zhice.cli import common
from zhice.cli.decide import listed
from zhice.consult import Consultation, Question
from zhice.consult.session import FORMAT
from zhice.errors import CaseError, ZhiceError, listing
from zhice.tables import Domain, fold, read_cell, show_cell
from zhice.tables.cells import BOOLEANS

_INVITATION = "Type ? if you don't know; why, how, undo, save, help."
_HELP = """\
?  or  don't know   you cannot answer (不知道)
yes 0.8, no 0.6     an answer and how sure it is, where a certainty is asked for
why                 the rules that need this answer (为什么)
how [NAME]          what is concluded so far, and how (如何)
undo                take back the last answer (撤销)
save [FILE]         keep the answers, to go on later with --resume (保存)
quit                stop (退出)
Start a command with / if it is also an answer, and quote an answer that is also a command."""

_COMMANDS = {word: word for word in ("why", "how", "undo", "save", "quit", "help")}
_COMMANDS |= {"back": "undo", "exit": "quit", "为什么": "why", "如何": "how", "撤销": "undo"}
_COMMANDS |= {"保存": "save", "退出": "quit", "帮助": "help"}
_DONT_KNOW = {"?", "don't know", "dont know", "do not know", "i don't know", "unknown", "skip"}
_DONT_KNOW |= {"", "不知道", "不清楚", "未知"}


class _Stopped(Exception):
    """The user left."""


def arguments(parser: ArgumentParser) -> None:
    common.base_arguments(parser)
    common.case_arguments(parser)
    add = parser.add_argument
    add("--goal", metavar="NAME", action="append", help="find only this, and not every output")
    add("--save", metavar="FILE", type=Path, help="keep the answers in this file as they are given")
    add("--resume", metavar="FILE", type=Path, help="go on from a saved consultation")
    add("--explain", action="store_true", help="end by saying how the result was reached")
    add("--json", action="store_true", help="print the result as JSON, and the questions on stderr")


def run(args: Namespace) -> int:
    kb = common.load_base(args)
    known = common.typed_case(args, kb)
    if (
        args.save
        and _has_answers(args.save)
        and not (args.resume and args.save.samefile(args.resume))
    ):
        raise ZhiceError(f"{args.save} holds answers; go on with --resume, or choose another name")
    if args.resume:
        saved = Consultation.resume(kb, args.resume)
        talk = Consultation(kb, saved.known | known, args.goal or saved.goals)
        for name, value in saved.answers.items():
            if name not in known:
                talk.answer(value, name=name)
    else:
        talk = Consultation(kb, known, args.goal)
    aside = args.json or (sys.stdin.isatty() and not sys.stdout.isatty())
    try:
        with redirect_stdout(sys.stderr if aside else sys.stdout):
            _Dialogue(talk, args).hold()
    except _Stopped:
        common.note("stopped before the result was settled")
        return 1
    try:
        outputs = talk.result()
    except CaseError as error:
        common.note(f"error: {error}")
        outputs = None
    if args.json and args.explain:
        common.print_json({"outputs": outputs, "explanation": talk.how().to_dict()})
    elif args.json and outputs:
        common.print_json(outputs)
    elif outputs or args.explain:
        parts = [listed(kb, outputs or {}), str(talk.how()) if args.explain else ""]
        print("\n\n".join(filter(None, parts)))
    return 0 if outputs else 1


def _has_answers(file: Path) -> bool:
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        return file.is_file() and bool(json.loads(file.read_bytes())["answers"])
    return False


class _Dialogue:
    def __init__(self, talk: Consultation, args: Namespace) -> None:
        self.talk, self.args = talk, args
        self.file: Path | None = args.save or args.resume
        if isinstance(sys.stdin, io.TextIOWrapper):
            with suppress(io.UnsupportedOperation):
                sys.stdin.reconfigure(errors="replace")
        if sys.stdin.isatty() and sys.stdout.isatty():
            with suppress(ImportError):
                import_module("readline")  # Gives `input` its editing keys.

    def hold(self) -> None:
        if self.talk.question:
            print(f"{self.talk.kb.title}\n{_INVITATION}".lstrip())
        while True:
            if self.args.save:
                self._save(self.args.save)
            if (question := self.talk.question) is None:
                return print(end="\n" * bool(self.talk.answers))
            try:
                line = input(f"{question.text} ({_hint(question)}) > ").strip().lstrip("\ufeff")
            except EOFError:
                print()
                raise _Stopped from None
            if not sys.stdin.isatty():
                print(line)
            try:
                self._take(line, question.type.domain)
            except (ZhiceError, OSError) as error:
                print(f"  {error}")

    def _take(self, line: str, domain: Domain) -> None:
        word, _, rest = line.removeprefix("/").replace("\u3000", " ").partition(" ")
        command = _COMMANDS.get(fold(word).removesuffix("?"))
        is_free = domain.kind == "text" and (domain.other or not domain.values)
        # In free text, "how are you" is an answer; "how risk" and "save talk.json" are not.
        is_apt = rest in self.talk.kb.plan.defined if command == "how" else rest.endswith(".json")
        is_answer = fold(line) in domain.by_fold or (is_free and rest and not is_apt)
        if command and (line[0] == "/" or not is_answer):
            self._obey(command, rest.strip())
        elif fold(line) in domain.by_fold:
            self.talk.answer(line)
        elif fold(line).replace("’", "'") in _DONT_KNOW:
            self.talk.answer(None)
        elif (graded := re.fullmatch(r"(\D+?)[ ,，(（]+([\d.]+%?)[)）]?", line)) and (
            fold(graded[1]) in BOOLEANS and domain.kind != "text"
        ):
            self.talk.answer(graded[1], certainty=_certainty(graded[2]))
        else:
            self.talk.answer(re.sub(r'^["“](.*)["”]$', r"\1", line))

    def _obey(self, command: str, rest: str) -> None:
        if command == "quit":
            raise _Stopped
        if command == "undo":
            name = self.talk.undo()
            print(f"  took back {name}" if name else "  there is no answer to take back")
        elif command == "save":
            if not (file := Path(rest.strip('"')).expanduser() if rest else self.file):
                raise ZhiceError("name the file, as in 'save talk.json'")
            self._save(file)
            self.file = file
            print(f"  saved; go on later with --resume {file}")
        elif command == "how":
            print(self.talk.how(rest or None))
        else:
            print(self.talk.why() if command == "why" else _HELP)

    def _save(self, file: Path) -> None:
        if file.is_file() and file.stat().st_size:
            with file.open("rb") as present:
                if FORMAT.encode() not in present.read(200):
                    raise ZhiceError(f"{file} is not a saved consultation; choose another name")
        self.talk.save(file)


def _certainty(text: str) -> float:
    try:
        return cast(float, read_cell(text, Domain("number")))
    except ValueError as error:
        raise CaseError(str(error)) from None


def _hint(question: Question) -> str:
    domain, default = question.type.domain, question.type.default
    if domain.yes_no:
        hint = f"yes, no, or a {question.type.kind} in {domain.range_text()}"
    elif domain.columns:
        hint = f"rows as JSON: [[{', '.join(name for name, _ in domain.columns)}], ...]"
    elif domain.values:
        hint = listing([*map(show_cell, domain.values), *["other"] * domain.other], "or", 30)
    else:
        nouns = {"bool": "yes or no", "integer": "a whole number", "date": "a date, as 2026-01-31"}
        hint = nouns.get(domain.kind, "text" if domain.kind == "text" else "a number")
        hint += f" in {domain.range_text()}" * (domain.range_text() != "..")
    return hint if default is None else f"{hint}; ? means {show_cell(default)}"

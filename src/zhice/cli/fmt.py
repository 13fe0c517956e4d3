"""Lay knowledge bases out in the standard way, in place. Comments and meaning are kept.

zhice fmt loans.kb
zhice fmt --check rules/
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from difflib import unified_diff
from io import BytesIO
from pathlib import Path

from zhice.cli import common
from zhice.errors import Source, ZhiceError
from zhice.files import whole_file
from zhice.formats import importer
from zhice.knowledge.loading import MAX_BYTES, SHEETS
from zhice.language.layout import formatted
from zhice.tables.encoding import encoding_of, read_text


def arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", metavar="KB", type=Path, nargs="+", help="a file, or a folder of .kb files")
    add("--encoding", metavar="NAME", help="such as utf-8 or gbk, if it is misjudged")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--check", action="store_true", help="only list the files that would change")
    add("--diff", action="store_true", help="only show what would change")
    add("--stdout", action="store_true", help="only print the result")


def run(args: Namespace) -> int:
    status = 0
    for given in args.paths:
        paths = _bases_in(given) if given.is_dir() else [given]
        if not paths:
            raise ZhiceError(f"{given} has no .kb file")
        for path in paths:
            try:
                status = max(status, _format(path, args))
            except ZhiceError as error:
                common.note(f"error: {error}")
                status = 2
            except OSError as error:
                common.note(f"error: {path}: {error.strerror}")
                status = 2
    return status


def _bases_in(folder: Path) -> list[Path]:
    """Hidden folders, such as `.venv`, and links hold files that are not the user's to rewrite."""
    return [
        path
        for path in sorted(folder.rglob("*.kb"))
        if path.is_file()
        and not path.is_symlink()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]


def _format(path: Path, args: Namespace) -> int:
    if path.suffix.lower() in SHEETS:
        raise ZhiceError(f"{path} is a table, not a knowledge base")
    if importer(path.suffix):
        raise ZhiceError(f"{path} is not in our language; 'zhice convert' translates it")
    old = read_text(path, limit=MAX_BYTES, encoding=args.encoding, notice=common.note)
    new = formatted(Source(str(path), old))
    if args.stdout:
        print(new, end="")
    elif new != old and args.diff:
        before, after = old.split("\n"), new.split("\n")
        print(*unified_diff(before, after, str(path), str(path), lineterm=""), sep="\n")
    elif new != old and args.check:
        print(path)
    elif new != old:
        _rewrite(path, new, args.encoding)
        common.note(f"formatted {path}")
    return int(new != old and (args.check or args.diff))


def _rewrite(path: Path, text: str, encoding: str | None) -> None:
    """Keep the file's encoding, byte-order mark and line ends, which its editor may rely on."""
    data = path.read_bytes()
    encoding = encoding_of(BytesIO(data), encoding, str(path), None)
    written = data.decode(encoding)
    text = "\ufeff" * written.startswith("\ufeff") + text
    with whole_file(path) as draft:
        draft.write_text(text, encoding=encoding, newline="\r\n" if "\r\n" in written else "\n")

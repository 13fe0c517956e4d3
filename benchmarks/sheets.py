"""Decision tables: how loading and deciding grow with the number of rows."""

from pathlib import Path
from tempfile import TemporaryDirectory

import xlsxwriter

import zhice
from benchmarks.harness import Report, duration, side_by_side

BASE = """
input zone: integer
input weight: number
input service: one of standard, express
output freight: number
table "{}" gives freight
"""


def tariff(folder: Path, count: int, suffix: str) -> Path:
    """A base with a sheet of this many rows, no two of which overlap."""
    rows = [["zone", "weight", "service", "freight"]]
    for n in range(count):
        band = n // 2 % 50
        rows.append([n // 100, f"{band}..<{band + 1}", ["standard", "express"][n % 2], 5 + n / 4])
    path = folder / f"rates{count}{suffix}"
    if suffix == ".csv":
        path.write_text("\n".join(",".join(map(str, row)) for row in rows))
    else:
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
    base = path.with_suffix(f"{suffix}.kb")
    base.write_text(BASE.format(path.name))
    return base


def sheet_growth(report: Report) -> None:
    case = {"zone": 9, "weight": 49.5, "service": "express"}

    def decide(kb: zhice.KnowledgeBase) -> None:
        assert kb.decide(case) == {"freight": 5 + 999 / 4}

    def row(job: str, times: dict[str, float]) -> None:
        small, large = times.values()
        report.row(
            job, duration(large), f"1,000 rows: {duration(small)}", f"{large / small:.1f}× that"
        )

    with TemporaryDirectory() as folder:
        for suffix in (".csv", ".xlsx"):
            paths = {str(n): tariff(Path(folder), n, suffix) for n in (1_000, 10_000)}
            runs = {n: lambda p=path: decide(zhice.load(p)) for n, path in paths.items()}
            row(f"Load 10,000 rows of {suffix}, and decide a case", side_by_side(runs, 1))
        runs = {n: lambda kb=zhice.load(path): decide(kb) for n, path in paths.items()}  # noqa: B008
        row("Each further case, by 10,000 rows", side_by_side(runs, 20))


JOBS = [sheet_growth]

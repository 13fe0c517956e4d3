"""python -m benchmarks [FAMILY[.JOB] ...] [--data DIR]"""

import os
import pkgutil
from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Report


def main() -> None:
    parser = ArgumentParser(description="Time Zhice beside its peers, with equal answers checked.")
    parser.add_argument("names", nargs="*", metavar="FAMILY[.JOB]", help="default: all")
    parser.add_argument("--data", type=Path, default=os.environ.get("ZHICE_DATA"))
    args = parser.parse_args()
    report, wanted = Report(args.data), set(args.names)
    for found in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if not wanted or any(name.partition(".")[0] == found.name for name in wanted):
            for job in getattr(import_module(f"benchmarks.{found.name}"), "JOBS", ()):
                if not wanted or {found.name, f"{found.name}.{job.__name__}"} & wanted:
                    job(report)


if __name__ == "__main__":
    main()

"""Time minidbt and dbt-core as whole processes, check that their results are equal, and print a table.

    DBT=path/to/dbt python -m tests.benchmarks.bench [JOB ...]

Each tool has its own copy of each project. A cold job starts with no target folder, no cache and an
unbuilt database. minidbt's time is the median of --repeat runs; so is dbt-core's, where a run is short.
"""

import argparse
import compileall
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tests.support.projects import REPOSITORY

SHORT_SECONDS = 15


class Job(NamedTuple):
    title: str
    project: str  # small, medium, large or tall
    command: str
    target: str
    after: str | None = None  # the command that must have run on the copy; None starts cold
    edits: bool = False


JOBS = {
    "small": Job("cold build, 5 models", "small", "build", "10x"),
    "medium": Job("cold build, 200 models", "medium", "build", "10x"),
    "parse": Job("cold parse, {n:,}", "large", "parse", "20x"),
    "reparse": Job("parse again, {n:,}", "large", "parse", "10x", after="parse"),
    "compile": Job("compile, {n:,}", "large", "compile", "25x", after="parse"),
    "large": Job("cold build, {n:,} models", "large", "build", "15x, in a third of the memory"),
    "rebuild": Job("build again with nothing changed, {n:,}", "large", "build", "100x", after="build"),
    "edit": Job("edit one leaf and build it, {n:,}", "large", "build -s {leaf}", "12x", "build", edits=True),
    "tall": Job("24 models of {rows:,} rows", "tall", "build", "within 5% of the bare SQL"),
}


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


@dataclass
class Copy:
    """One tool's copy of one project."""

    tool: str
    original: Path
    root: Path
    ran: tuple[str, ...] = ()
    edits: int = 0

    def reset(self):
        shutil.rmtree(self.root, ignore_errors=True)
        shutil.copytree(self.original, self.root)
        self.ran = ()

    def run(self, command):
        environment = {k: v for k, v in os.environ.items() if not k.startswith(("DBT_", "PYTHONDONTWRITE"))}
        environment |= {"DO_NOT_TRACK": "1", "MINIDBT_CACHE_DIR": str(self.root / ".cache")}
        self.ran += (command, "parse")
        return timed([self.tool, *command.split()], self.root, environment)

    def measure(self, job, leaf):
        if job.after is None or not self.ran:
            self.reset()
        if job.after and job.after not in self.ran:
            self.run(job.after)
        if job.edits:
            self.edits += 1
            self.edit(leaf, self.edits)
        return self.run(job.command.format(leaf=leaf))

    def edit(self, leaf, number):
        (path,) = self.original.glob(f"models/**/{leaf}.sql")
        text = path.read_text().replace("\nfrom joined", f", {number} as edition\nfrom joined")
        (self.root / path.relative_to(self.original)).write_text(text)


def timed(command, folder, environment=None):
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            output.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{output.read().decode()[-3000:]}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Timing(seconds, usage.ru_utime + usage.ru_stime, megabytes)


def apart(function, *arguments):
    """Call it in another process: a child's peak memory starts from ours, which must stay low."""
    module, _, name = function.rpartition(".")
    code = (
        f"import json; from pathlib import PosixPath; from tests.benchmarks.{module} import {name};"
        f"print(json.dumps({name}(*{arguments!r})))"
    )
    return json.loads(subprocess.check_output([sys.executable, "-c", code], cwd=REPOSITORY))


def generate(name, root, options):
    if name == "small":
        apart("small_shop.generate", root)
    else:
        models, rows = {"medium": (200, 1000), "large": (options.models, 1000), "tall": (24, options.rows)}[
            name
        ]
        apart("workload.generate", root, models, rows, options.seed)


def bare_sql(copy, repeat):
    """The same statements with no tool, as a whole process too. The copy has been built."""
    timings = []
    for _ in range(repeat):
        with tempfile.TemporaryDirectory(dir=copy.root.parent) as folder:
            database = shutil.copy(copy.original / "workload.duckdb", folder)
            floor = str(Path(__file__).with_name("floor.py"))
            timings.append(timed([sys.executable, floor, str(copy.root), database], folder).seconds)
    return statistics.median(timings)


def median(timings):
    return Timing(*map(statistics.median, zip(*timings, strict=True)))


def compare(job, ours, theirs, options):
    """The table's cells for one job."""
    leaf = f"mart_{options.models - 1}"
    mine = median([ours.measure(job, leaf) for _ in range(options.repeat)])
    cells = [f"{mine.seconds:.2f}", f"{mine.cpu_seconds:.2f}", f"{mine.megabytes:.0f}"]
    target = job.target
    if job.project == "tall":
        bare = bare_sql(ours, options.repeat)
        target += f" ({bare:.2f} s; minidbt {mine.seconds / bare - 1:+.0%})"
    if theirs is None:
        return [*cells, "", "", "", target]
    timings = [theirs.measure(job, leaf)]
    while len(timings) < options.repeat and (job.edits or timings[0].seconds < SHORT_SECONDS):
        timings.append(theirs.measure(job, leaf))
    if difference := apart("equality.difference", ours.root, theirs.root, job.command.split()[0]):
        sys.exit(f"{job.title}: the results differ: {difference}")
    other = median(timings)
    return [
        *cells,
        f"{other.seconds:.2f}",
        f"{other.megabytes:.0f}",
        f"{other.seconds / mine.seconds:.1f}x",
        target,
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"any of: {', '.join(JOBS)} (default: all)")
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--models", type=int, default=2000, help="in the large project")
    parser.add_argument("--rows", type=int, default=2_000_000, help="in each table of the tall project")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--alone", action="store_true", help="time minidbt only")
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(JOBS):
        parser.error(f"no such job: {', '.join(sorted(unknown))}")
    dbt = shutil.which(os.environ.get("DBT", "dbt"))
    if not (dbt or options.alone):
        parser.error("set DBT to dbt-core's executable, or pass --alone")
    tools = {"minidbt": Path(sys.executable).with_name("minidbt")}
    tools |= {} if options.alone else {"dbt": Path(dbt).absolute()}
    compileall.compile_dir(REPOSITORY / "core", quiet=2)
    print(
        "| Job | minidbt, s | CPU, s | MB | dbt-core, s | MB | Ratio | Target |\n|---" + "|--:" * 6 + "|---|"
    )
    with tempfile.TemporaryDirectory() as folder:
        copies = {}
        for job in (job for name, job in JOBS.items() if name in (options.jobs or JOBS)):
            if job.project not in copies:
                original = Path(folder, job.project)
                generate(job.project, original, options)
                copies[job.project] = {
                    name: Copy(str(tool), original, Path(folder, f"{job.project}-{name}"))
                    for name, tool in tools.items()
                }
                if len(copies) == 1:  # so that neither tool is timed while it writes its bytecode
                    for copy in copies[job.project].values():
                        copy.reset()
                        copy.run("parse")
            cells = compare(job, copies[job.project]["minidbt"], copies[job.project].get("dbt"), options)
            title = job.title.format(n=options.models, rows=options.rows)
            print(f"| {' | '.join([title, *cells])} |", flush=True)


if __name__ == "__main__":
    main()

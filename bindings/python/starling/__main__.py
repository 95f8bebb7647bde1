"""`python -m starling SCRIPT`, which is `starling run -- python SCRIPT`."""

import argparse
import sys

from ._command import become_command

parser = argparse.ArgumentParser(
    prog="python -m starling",
    usage="%(prog)s [--summary] [--trace FILE] SCRIPT [ARGUMENT ...]",
    description="Run an unchanged Python program, and speed up its BLAS and LAPACK.",
)
parser.add_argument("--summary", action="store_true", help="print the calls of each routine at exit")
parser.add_argument("--trace", metavar="FILE", help="save the schedule as .json or .svg")
parser.add_argument(
    "program", metavar="SCRIPT", nargs=argparse.REMAINDER, help="the program, with its arguments"
)
given = parser.parse_args()
if not given.program:
    parser.error("name a script")

flags = ["--summary"] if given.summary else []
if given.trace is not None:
    flags.append(f"--trace={given.trace}")
become_command(["run", *flags, "--", sys.executable, *given.program])

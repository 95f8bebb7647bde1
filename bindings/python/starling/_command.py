"""Starts the `starling` command, which lies inside the package."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def become_command(arguments: list[str]) -> NoReturn:
    # Python ignores these two, and a program that replaces it would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "bin" / "starling", ["starling", *arguments])


def main() -> NoReturn:
    become_command(sys.argv[1:])

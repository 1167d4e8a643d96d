"""The `gridrun` command. Each sub-command imports only what it needs, since imports are slow."""

import argparse
import gc
import os
import pkgutil
import sys
from collections.abc import Sequence
from typing import NoReturn

from gridrun.cli.streams import is_closed_pipe, prepare_streams
from gridrun.core.errors import ConfigError, GridrunError, suggest
from gridrun.core.system.processes import collect_garbage_rarely, use_one_thread
from gridrun.core.system.signals import Stopped, stoppable

MISTAKE = 2
# What a shell reports of a program that SIGPIPE ended.
CLOSED_PIPE = 141
COMMANDS = {
    "init": ("init FILE", "write conf/dataset/NAME.yaml for a data file, to edit"),
    "report": ("report DIR", "name the clusters, and write Word, Excel and PNG files"),
    "diff": ("diff A B", "compare two sweeps"),
    "predict": ("predict CELL FILE", "apply a cell's model to new rows"),
    "export": ("export CELL FILE", "save your data with a cell's clusters or scores added"),
    "rerun": ("rerun DIR --data FILE", "repeat a sweep that was shared, and compare"),
    "cache": ("cache [clear]", "show the cache's size, or empty it"),
}


class Parser(argparse.ArgumentParser):
    """Reports a mistake as one message, as every other mistake is."""

    def error(self, message: str) -> NoReturn:
        raise ConfigError(f"{message[0].upper()}{message[1:]}. See {self.prog} --help.")


def command_parser(command: str) -> Parser:
    summary = COMMANDS[command][1]
    return Parser(f"gridrun {command}", description=f"{summary[0].upper()}{summary[1:]}.")


def run(arguments: Sequence[str]) -> int:
    """Carry out a command, and return its exit status."""
    first = arguments[0] if arguments else "-m"
    if first.isalpha() and first not in COMMANDS:
        raise ConfigError(
            f'"{first}" is neither a command nor of the form key=value.{suggest(first, COMMANDS)}'
        )
    command, rest = (first, arguments[1:]) if first in COMMANDS else ("sweep", arguments)
    return int(pkgutil.resolve_name(f"gridrun.cli.{command}:run")(rest))


def main() -> NoReturn:
    use_one_thread()
    collect_garbage_rarely()
    prepare_streams()
    try:
        with stoppable():
            status = run(sys.argv[1:])
            sys.stdout.flush()
    except GridrunError as error:
        lines = (" ".join(line.split("\x1b")) for line in str(error).splitlines())
        print("gridrun:", "\n".join(lines), file=sys.stderr)
        status = MISTAKE
    except Stopped as stop:
        print("gridrun: stopped. Run the same command again to go on.", file=sys.stderr)
        status = 128 + stop.signal_number
    except OSError as error:
        if not is_closed_pipe(error):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = CLOSED_PIPE
    # Collecting at exit would only free what the system is about to.
    gc.freeze()
    sys.exit(status)

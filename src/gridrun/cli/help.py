"""The text of `gridrun --help`, with the options that each group has here."""

import shutil
import textwrap
from importlib.metadata import version as installed_version
from pathlib import Path

from gridrun.cli.main import COMMANDS
from gridrun.config.options import GROUPS, Options

_USAGE = """\
gridrun runs a grid of clusterings or classifiers on survey data, and writes its tables.

  gridrun -m algo=kmeans,birch k=2,3,4,5                  built-in demo data
  gridrun -m dataset=survey.xlsx preprocessing=minmax,text k=2,3,4
  gridrun -m dataset=pupils.csv dataset.target=passed algo=logistic,tree
  gridrun experiment=erce2019                             a paper's whole grid

Any key can be set or swept: algo.threshold=0.3,0.5  "k=range(2,11)"  "algo=glob(k*)"
"""
_REST = """\
k=       a whole number, or auto (default 3)
seed=    a whole number (default 0)

Your data (gridrun init FILE writes these and more)
  "dataset.features=['Q*']"   what to cluster on or predict from (default: every answer)
  "dataset.describe=[sex]"    what to compare the clusters on
  dataset.target=COLUMN       what a classifier predicts
  dataset.design.weight=WT    a sampling weight
  by=COLUMN                   run the grid within each group

Run settings
  out=DIR          where the sweep goes (default: a new folder under outputs/)
  jobs=N           how many run at once (default: every core)
  cache=false      compute everything afresh, and keep nothing
  report=false     write no report.html and no figures
  timeout=SECONDS  fail a cell that takes longer
  dry_run=true     check the grid and list its cells, but run none

Flags
  --cfg job         print each cell's resolved config
  --config-dir DIR  look for options there too, as in ./conf
  -sc install=bash  print the line that turns on tab completion
  --version

Exit status: 0; 1 if a cell failed or diff found a difference; 2 for a mistake."""


def version() -> str:
    return f"gridrun {installed_version('gridrun')}"


def help_text(options: Options) -> str:
    commands = [f"  gridrun {usage:<22} {summary}" for usage, summary in COMMANDS.values()]
    blocks = [_USAGE, "\n".join(["Commands", *commands, ""])]
    width = max(60, shutil.get_terminal_size().columns)
    for group in (*GROUPS, "metric", "experiment"):
        paths = "  one of these, or a data file's path" if group == "dataset" else ""
        lines = [f"{group}={paths}"]
        lines += [
            textwrap.fill(f"  {name:<19} {_description(file)}", width, subsequent_indent=" " * 22)
            for name, file in options.of(group).items()
        ]
        blocks.append("\n".join([*lines, ""]))
    return "\n".join([*blocks, _REST])


def _description(file: Path) -> str:
    """Return an option's first comment."""
    lines = file.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    first = next((line for line in lines if "@package" not in line), "")
    return first.lstrip("# ") if first.startswith("#") else ""

"""`gridrun rerun DIR --data FILE`: repeat a sweep from its shared files, and compare the two."""

import tempfile
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from gridrun.cli.diff import show_difference
from gridrun.cli.main import command_parser
from gridrun.cli.sweep import show_outcome
from gridrun.cli.terminal import progress_bar
from gridrun.core.errors import ConfigError
from gridrun.report.diff import Tolerance
from gridrun.run.saved.rerun import plan_again
from gridrun.run.saved.trust import require_harmless
from gridrun.run.sweeper import run_sweep
from gridrun.run.users_code import importable_from
from gridrun.store.folder import open_folder


def run(arguments: Sequence[str]) -> int:
    """Return 1 if the results differ."""
    parser = command_parser("rerun")
    parser.add_argument(
        "folder", type=Path, metavar="DIR", help="a sweep's folder; cells/ is not needed"
    )
    parser.add_argument(
        "settings", nargs="*", metavar="out=DIR", help="and jobs=, cache=, report=, timeout="
    )
    parser.add_argument(
        "--data",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="a data file, or a folder of them; further files are looked for beside it",
    )
    parser.add_argument("--trust", action="store_true", help="run whatever code the folder names")
    flags = parser.parse_intermixed_args(arguments)
    folder, data = open_folder(flags.folder.expanduser()), [own.expanduser() for own in flags.data]
    if not flags.trust:
        require_harmless(folder.manifest)
    importing = importable_from(Path.cwd()) if flags.trust else nullcontext()
    with tempfile.TemporaryDirectory() as scratch, importing:
        plan = plan_again(folder, data, flags.settings, Path(scratch))
        if plan.settings.dry_run:
            raise ConfigError("rerun has no dry_run. The folder's manifest.json lists its cells.")
        outcome = run_sweep(plan, progress_bar)
    show_outcome(outcome)
    if outcome.stopped:
        return 128 + outcome.stopped.signal_number
    print()
    return show_difference(folder, open_folder(outcome.folder.path), Tolerance(), as_markdown=False)

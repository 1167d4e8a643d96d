"""`gridrun init FILE`: write a dataset's YAML to edit."""

from collections.abc import Sequence
from pathlib import Path

from gridrun.cli.main import command_parser
from gridrun.cli.terminal import say
from gridrun.config.naming import slug
from gridrun.config.options import Options
from gridrun.core.errors import StorageError
from gridrun.data.template import dataset_yaml
from gridrun.store.files import write_file


def run(arguments: Sequence[str]) -> int:
    """Write conf/dataset/NAME.yaml, unless there is a dataset of that name."""
    parser = command_parser("init")
    parser.add_argument("file", type=Path, help="the data file")
    parser.add_argument("--name", help="the dataset's name (default: the file's)")
    flags = parser.parse_args(arguments)
    name = slug(flags.name or flags.file.name.partition(".")[0])
    target = Path("conf", "dataset", f"{name}.yaml")
    if name in Options().of("dataset"):
        taken = f"{target} already exists" if target.exists() else f"dataset={name} is built in"
        raise StorageError(f"{taken}, and is left as it is. Choose another name with --name.")
    write_file(target, dataset_yaml(flags.file))
    say(f"Wrote {target}. Check its types and the order of its answers, then run:")
    say(f"  gridrun -m dataset={name} k=2,3,4")
    return 0

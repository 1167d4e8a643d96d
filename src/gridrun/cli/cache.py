"""`gridrun cache`: show the cache's size, or empty it."""

from collections.abc import Sequence

from gridrun.cli.main import command_parser
from gridrun.cli.terminal import say, short
from gridrun.core.system.memory import in_words
from gridrun.store.cache import Cache


def run(arguments: Sequence[str]) -> int:
    """Sweep folders hold copies, so clearing the cache loses nothing but time."""
    parser = command_parser("cache")
    parser.add_argument("action", nargs="?", choices=["size", "clear"], default="size")
    action, cache = parser.parse_args(arguments).action, Cache.default()
    entries = cache.entries()
    size = in_words(sum(entry.stat().st_size for entry in entries))
    if action == "clear":
        cache.clear()
    verb = "Cleared" if action == "clear" else "Cache"
    say(f"{verb} {short(cache.folder)}: {len(entries):,} entries, {size}.")
    return 0

"""Standard output on any system: a pipe in a narrow encoding, or one whose reader has gone."""

import codecs
import errno
import io
import sys
import unicodedata

# Our own signs, for a pipe in an encoding such as Windows' cp1252.
_PLAIN_SIGNS = {
    "─": "-", "−": "-", "–": "-", "≤": "<=", "≥": ">=", "≈": "~", "→": "->", "↑": "^", "↓": "v",
    "±": "+/-", "×": "x", "…": "...", "†": "+", "∞": "inf", "√": "sqrt",
    "α": "alpha", "Δ": "delta", "η": "eta", "τ": "tau", "χ": "chi",
}  # fmt: skip


def prepare_streams() -> None:
    """Have the output spell a character that its encoding lacks, rather than fail or print "?"."""
    codecs.register_error("gridrun", _spell_plainly)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="gridrun")


def print_document(text: str) -> None:
    """Print what is meant to be saved as a file, in UTF-8 whatever the system's encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode())


def is_closed_pipe(error: OSError) -> bool:
    """Say whether the program that read our output has ended, as `head` does."""
    as_on_windows = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
    return as_on_windows or isinstance(error, BrokenPipeError)


def _spell_plainly(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    unaccented = unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode()
    escaped = character.encode("ascii", "backslashreplace").decode()
    return _PLAIN_SIGNS.get(character) or unaccented or escaped, error.start + 1

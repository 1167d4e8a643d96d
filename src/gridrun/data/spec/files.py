"""The part of a dataset's config that says where a file is and how it was saved."""

import glob
import os
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from gridrun.core.errors import ConfigError
from gridrun.data.spec.setting import Setting

FILE_KEYS = ("path", "url", "sha256", "save_as", "read")
READ_KEYS = ("sep", "decimal", "header", "skip", "encoding", "sheet", "member", "previews")
_SEPARATORS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "bar": "|", "space": " "}


@dataclass(frozen=True)
class Read:
    """What the user states about a file's format. None is found from the file."""

    # The config key of these settings, for messages.
    key: str = "dataset.read"
    sep: str | None = None
    decimal: str | None = None
    # The row of column names, counted from 1 as a spreadsheet does.
    header: int | None = None
    # Rows under the header that are not data.
    skip: int | None = None
    encoding: str | None = None
    sheet: str | None = None
    # The file to take from a zip archive, or the data frame from an .RData file.
    member: str | None = None
    # Whether to keep the rows that a survey tool marks as previews, tests or spam.
    previews: bool | None = None

    def stated(self) -> dict[str, str | int]:
        """Return the settings that are stated, as a config has them."""
        return {key: value for key in READ_KEYS if (value := getattr(self, key)) is not None}

    @classmethod
    def parse(cls, read: Setting) -> "Read":
        read.section(READ_KEYS)
        sep, encoding = read["sep"].optional_text(), read["encoding"].optional_text()
        if sep is not None:
            sep = _SEPARATORS.get(sep, sep)
            if len(sep) != 1 or not sep.isascii() or sep in '"\r\n\0':
                raise read["sep"].wrong("one character, or tab, comma, semicolon or space")
        try:
            "".encode(encoding or "utf-8")
        except LookupError:
            raise read["encoding"].wrong("an encoding such as utf-8 or latin-1") from None
        marks = {".": ".", ",": ",", "point": ".", "comma": ","}
        return cls(
            key=read.key,
            sep=sep,
            decimal=marks[read["decimal"].choice(marks)] if read["decimal"] else None,
            header=read["header"].whole(1),
            skip=read["skip"].whole(0),
            encoding=encoding,
            sheet=read["sheet"].optional_text(),
            member=read["member"].optional_text(),
            previews=read["previews"].flag() or None,
        )


@dataclass(frozen=True)
class File:
    """A data file, and where to download it from when it is absent."""

    # The config key of its section, such as "dataset.external".
    key: str
    path: Path
    read: Read = Read()
    url: str | None = None
    sha256: str | None = None

    @classmethod
    def parse_several(cls, section: Setting, read: Setting | None = None) -> tuple["File", ...]:
        """As `parse`, where `path` may be a list or a glob."""
        places = [place for text in section["path"].texts() for place in _matches(text)]
        sections = (Setting(section.value | {"path": place}, section.key) for place in places)
        files = [cls.parse(each, read) for each in sections] or [cls.parse(section, read)]
        return tuple({file.path: file for file in files}.values())

    @classmethod
    def parse(cls, section: Setting, read: Setting | None = None) -> "File":
        """Check a section's FILE_KEYS. `read` stands in where it has none of its own."""
        path, url, sha256, save_as = (section[key].optional_text() for key in FILE_KEYS[:4])
        if path and save_as:
            # The user's own file replaces the published one.
            url = sha256 = None
        if (url or sha256) and not re.fullmatch("[0-9a-fA-F]{64}", sha256 or ""):
            raise section["sha256"].wrong("the file's SHA-256 hash, 64 hexadecimal digits")
        if url and urlsplit(url).scheme not in ("http", "https"):
            raise section["url"].wrong("an http or https address")
        place = path or save_as or (url and _download_place(url, sha256 or ""))
        if not place:
            raise ConfigError(f"{section.key} names no file: give {section.key}.path.")
        settings = Read.parse(section["read"] or read or section["read"])
        # Path.expanduser raises for "~$book.xlsx", which is a file name.
        home = os.path.expanduser(place)  # noqa: PTH111
        return cls(section.key, Path(home), settings, url, sha256 and sha256.lower())


def _download_place(url: str, sha256: str) -> str:
    name = PurePosixPath(urlsplit(url).path).name
    return str(Path(os.environ.get("GRIDRUN_DATA") or "data", "downloads", sha256[:12], name))


def _matches(place: str) -> list[str]:
    """Return the files of a glob. One that matches nothing stays, to be reported as missing."""
    pattern = os.path.expanduser(place)  # noqa: PTH111
    if not re.search(r"[*?\[]", place) or os.path.isfile(pattern):  # noqa: PTH113
        return [place]
    return sorted(glob.glob(pattern)) or [place]  # noqa: PTH207

"""Who is in the room. A name keeps its account and its password from one start to the next."""

import csv
import io
import itertools
import re
import secrets
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

from course_lib.teaching.errors import CourseError

MOST_NAMES, LONGEST_NAME = 500, 60
PREFIX = "gpu-"
"""Keeps attendees' accounts apart from the machine's own."""
_UNMISTAKABLE = "abcdefghjkmnpqrstuvwxyz23456789"


@dataclass(frozen=True)
class Attendee:
    name: str
    account: str
    password: str


def read_names(path: Path) -> list[str]:
    """One name a line. Blank lines, and those that start with #, do not count."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise CourseError(f"{path} is not UTF-8 text. Save it as that, one name a line.") from None
    names: dict[str, str] = {}
    for number, line in enumerate(lines, start=1):
        name = " ".join(unicodedata.normalize("NFC", line).split())
        if not name or name.startswith("#"):
            continue
        where = f"{path}, line {number}"
        # A name is also a file's name, and a cell of a spreadsheet.
        if not name[0].isalnum() or re.search(r"[/\x00-\x1f\x7f-\x9f]", name):
            raise CourseError(f"{where}: start a name with a letter or a digit, and use no '/'.")
        if len(name) > LONGEST_NAME:
            raise CourseError(f"{where}: a name may have {LONGEST_NAME} characters at most.")
        if name.casefold() in names:
            raise CourseError(f"{where}: {name} is there twice. Add an initial to one of them.")
        names[name.casefold()] = name
    if not 0 < len(names) <= MOST_NAMES:
        raise CourseError(f"{path} has {len(names)} names. A hub takes 1 to {MOST_NAMES}.")
    return list(names.values())


def account_for(name: str, taken: Collection[str]) -> str:
    """A free name for an account, which anyone can type.

    >>> account_for("José O'Neil", []), account_for("Ana", ["gpu-ana"]), account_for("李明", [])
    ('gpu-jose-o-neil', 'gpu-ana-2', 'gpu-attendee')
    """
    plain = unicodedata.normalize("NFKD", name.casefold()).encode("ascii", "ignore").decode()
    stem = PREFIX + ("-".join(re.findall("[a-z0-9]+", plain))[:24].rstrip("-") or "attendee")
    choices = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(choice for choice in choices if choice not in taken)


def _new_password() -> str:
    return "-".join("".join(secrets.choice(_UNMISTAKABLE) for _ in range(4)) for _ in range(3))


def enrol(names: Iterable[str], known: Sequence[Attendee], taken: Iterable[str]) -> list[Attendee]:
    """The attendees with these names: the known ones as they are, and the others new."""
    by_name = {attendee.name.casefold(): attendee for attendee in known}
    accounts, enrolled = {*taken, *(attendee.account for attendee in known)}, []
    for name in names:
        new = Attendee(name, account_for(name, accounts), _new_password())
        enrolled.append(by_name.get(name.casefold(), new))
        accounts.add(enrolled[-1].account)
    return enrolled


def as_csv(attendees: Iterable[Attendee]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([("name", "username", "password"), *map(astuple, attendees)])
    return text.getvalue().encode("utf-8-sig")  # as Excel needs


def load(path: Path) -> list[Attendee]:
    """Everyone in a file that `as_csv` wrote, and that the instructor may have edited since."""
    if not path.exists():
        return []
    try:
        _, *rows = csv.reader(io.StringIO(path.read_text(encoding="utf-8-sig")))
        attendees = [Attendee(*row) for row in rows if any(row)]
    except (ValueError, TypeError, csv.Error):
        raise CourseError(
            f"{path} must be UTF-8, with the columns name,username,password."
        ) from None
    for attendee in attendees:
        account = re.fullmatch(f"{PREFIX}[a-z0-9-]+", attendee.account)
        if not (account and re.fullmatch("[ -~]{8,}", attendee.password)) or "/" in attendee.name:
            raise CourseError(
                f"{path}, the row of {attendee.name!r}: keep the username, use no '/' in the name, "
                "and give the password 8 or more ASCII characters."
            )
    return attendees

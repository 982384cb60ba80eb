"""A hub's folder, and the system's accounts that belong to it.

    passwords.csv          everyone who was ever on the list; only root can read it
    homes/ACCOUNT/         an attendee's workspace, which is their home
    workspaces/NAME        a link to it, for everyone now on the list: what the report reads

Nothing here reads or writes inside a home, where an attendee could have left a link as a trap.
"""

import pwd
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from course_lib.teaching.errors import CourseError
from course_lib.teaching.hub import roster
from course_lib.teaching.hub.roster import Attendee
from course_lib.teaching.workspace.files import write_whole


def _administer(program: str, *words: str, text: str = "") -> None:
    path = shutil.which(program, path="/usr/sbin:/sbin:/usr/bin") or program
    done = subprocess.run([path, *words], input=text, capture_output=True, text=True)
    if done.returncode:
        raise CourseError(f"`{program} {' '.join(words)}` failed: {done.stderr.strip()}")


@dataclass(frozen=True)
class Hub:
    folder: Path

    @property
    def passwords(self) -> Path:
        return self.folder / "passwords.csv"

    def home(self, account: str) -> Path:
        return self.folder / "homes" / account

    def accounts(self) -> list[str]:
        """The accounts that this hub made. It never touches another."""
        homes = self.folder / "homes"
        return [user.pw_name for user in pwd.getpwall() if Path(user.pw_dir).parent == homes]

    def create(self) -> None:
        """Make the folder, unless it is a hub's already."""
        self.folder.mkdir(parents=True, exist_ok=True)
        if not self.passwords.exists() and any(self.folder.iterdir()):
            raise CourseError(f"{self.folder} holds other files than a hub's. Name another folder.")
        self.folder.chmod(0o700)
        if not self.passwords.exists():
            self._save([])
        for part in ("homes", "workspaces"):
            (self.folder / part).mkdir(exist_ok=True)

    def _save(self, attendees: Iterable[Attendee]) -> None:
        write_whole(self.passwords, roster.as_csv(attendees))
        self.passwords.chmod(0o600)

    def admit(self, names: Sequence[str]) -> list[Attendee]:
        """Give these people accounts, and lock all others. It is safe to interrupt and repeat."""
        known = roster.load(self.passwords)
        taken = [user.pw_name for user in pwd.getpwall()]
        taken += [home.name for home in self.folder.glob("homes/*")]
        attendees = roster.enrol(names, known, taken)
        self._save(dict.fromkeys([*attendees, *known]))
        self.lock()
        for link in self.folder.glob("workspaces/*"):
            link.unlink()
        ours = self.accounts()
        for attendee in attendees:
            home = self.home(attendee.account)
            if attendee.account not in ours:  # the shell keeps the password from opening SSH
                options = ["--home-dir", str(home), "--no-create-home", "--user-group"]
                _administer("useradd", *options, "--shell", "/usr/sbin/nologin", attendee.account)
            home.mkdir(mode=0o700, exist_ok=True)
            user = pwd.getpwnam(attendee.account)
            if (home.stat().st_uid, home.stat().st_gid) != (user.pw_uid, user.pw_gid):
                _administer("chown", "-hR", f"{user.pw_uid}:{user.pw_gid}", str(home))
            (self.folder / "workspaces" / attendee.name).symlink_to(f"../homes/{attendee.account}")
        _administer("chpasswd", text="".join(f"{a.account}:{a.password}\n" for a in attendees))
        return attendees

    def lock(self) -> None:
        """Take every account's password away, until the next `admit`."""
        if accounts := self.accounts():
            _administer("chpasswd", "--encrypted", text="".join(f"{a}:!\n" for a in accounts))

    def remove_accounts(self) -> list[str]:
        """Their work stays, as root's: a later account might get the same number."""
        accounts = self.accounts()
        for account in accounts:
            if self.home(account).exists():
                _administer("chown", "-hR", "0:0", str(self.home(account)))
            _administer("userdel", account)
        return accounts

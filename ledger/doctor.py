"""What `jevk doctor` says of the ledger. It reads only the end, so its time does not grow."""

import os
import shlex
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from jevk.kernel.core import Kernel
from jevk.kernel.installation import Finding
from jevk.kernel.settings import Mode
from jevk.kernel.support.files import private_folder
from jevk.ledger.reader import Filter, Ledger
from jevk.ledger.tally import Tally
from jevk.ledger.writer import LASTING, current

_WINDOW = 8_000_000
_WEEK = 7 * 86_400
_LOW_SPACE = 50_000_000
_TOPIC = "ledger"


def findings(kernel: Kernel) -> Iterator[Finding]:
    folder = kernel.site.home.ledger
    week = time.time() - _WEEK
    try:
        _probe(folder)
        ledger = Ledger(folder, _WINDOW)
        tally = Tally(ledger, Filter(since=week))
    except OSError as error:
        detail = f"not recording: {error.filename or folder}: {error.strerror}"
        yield Finding(
            _TOPIC, "broken", detail, f"Free some space, or make {folder} a folder you can write to."
        )
        return
    yield Finding(_TOPIC, "ok", f"{folder} is writable")
    if (free := shutil.disk_usage(folder).free) < _LOW_SPACE:
        yield Finding(_TOPIC, "warning", f"its disk has only {free // 1_000_000} MB left", "Free some space.")
    if shared := [path for path in (*ledger.files(), *folder.glob(LASTING)) if path.stat().st_mode & 0o077]:
        fix = f"Run `chmod -R go= {shlex.quote(str(folder))}`."
        yield Finding(_TOPIC, "warning", f"{shared[0]} is open to other users", fix)
    if ledger.damaged:
        detail = f"{ledger.damaged:,} recent line(s) are torn, as by a crash or a full disk, and are skipped"
        yield Finding(_TOPIC, "warning", detail)
    if ledger.newer:
        detail = f"{ledger.newer:,} recent record(s) are from a newer jevk, and are skipped"
        yield Finding(_TOPIC, "warning", detail, "Upgrade jevk.")
    yield from _fallbacks(tally)
    last = {(each.point, each.judge): each for each in tally.changes}
    for change in last.values():
        if change.why != "regret":
            continue
        point = kernel.plugins.points.get(change.point)
        outdated = point and change.version < point.version and not change.judge
        if outdated and kernel.site.options[change.point].mode is Mode.SHADOW:
            detail = f"{change.point} was demoted under older rules, and is still in shadow"
            fix = f"To try the new rules, run `jevk promote {change.point} --force`."
            yield Finding(_TOPIC, "warning", detail, fix)
        elif change.at > week:
            who = f"the {change.judge} judge at {change.point}" if change.judge else change.point
            detail = f"{who} was demoted: {change.regrets} regrets in {change.regrets + change.confirmed}"
            yield Finding(_TOPIC, "warning", detail, f"See `jevk ledger --point {change.point}`.")


def _probe(folder: Path) -> None:
    """Permissions do not show a full disk or a read-only mount. A write does."""
    with tempfile.TemporaryFile(dir=private_folder(folder)) as file:
        file.write(bytes(4096))
    if os.path.lexists(today := current(folder)):
        os.close(os.open(today, os.O_RDWR | os.O_APPEND))
        if not today.is_file():
            raise OSError(0, "Not a regular file", str(today))


def _fallbacks(tally: Tally) -> Iterator[Finding]:
    for point, groups in tally.points.items():
        causes: Counter[str] = Counter()
        for group in groups:
            if group.like.fallback and group.like.source != "replay":
                causes[group.like.fallback] += group.count
        if causes:
            asked = sum(group.count for group in groups if group.like.judge or group.like.fallback)
            listed = ", ".join(f"{cause} {count:,}" for cause, count in causes.most_common())
            detail = f"{point} went without a judge {causes.total():,} of {asked:,} times lately ({listed})"
            often = causes.total() * 10 > asked
            yield Finding(
                "fallbacks", "warning" if often else "ok", detail, "Run `jevk doctor --ping`." * often
            )

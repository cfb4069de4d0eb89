"""All that `jevk doctor` looks at. Each part stands alone, so one that fails does not hide the rest."""

import os
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from jevk.hosts import install
from jevk.hosts.hook import health
from jevk.judges import doctor as judges
from jevk.kernel.core import Kernel
from jevk.kernel.errors import JevkError, StoreError, locate
from jevk.kernel.installation import Finding
from jevk.kernel.settings import Mode
from jevk.kernel.support.files import write_atomically
from jevk.ledger import doctor as ledger
from jevk.ledger.workspace import doctor as saves

_RECENT_SECONDS = 7 * 86_400
_FAULTS_SHOWN = 12


def findings(kernel: Kernel, ping: bool) -> Iterator[Finding]:
    parts: dict[str, Callable[[Kernel], Iterable[Finding]]] = {
        "config": _config,
        "plugins": _plugins,
        "hosts": lambda kernel: install.findings(kernel.plugins, kernel.site.env),
        "hooks": _hooks,
        "judges": lambda kernel: judges.findings(kernel, ping),
        "ledger": ledger.findings,
        "store": _store,
        "undo": saves.findings,
    }
    for topic, part in parts.items():
        try:
            yield from part(kernel)
        except JevkError as error:
            yield Finding(topic, "broken", error.message, error.suggestion)
        except Exception as error:
            yield Finding(topic, "broken", f"could not be checked: {locate(error)}")


def _config(kernel: Kernel) -> Iterator[Finding]:
    site = kernel.site
    of_organisation = [layer.error for layer in site.layers if layer.owner == "organisation"]
    for error in site.errors:
        meanwhile = (
            "Meanwhile every guard is active." if error in of_organisation else "Hooks run without it."
        )
        yield Finding("config", "broken", f"{error.message} {meanwhile}", error.suggestion)
    for layer in site.layers:
        if layer.proposed and not layer.trusted:
            detail = f"{layer.path} proposes `allow` rules, which do not count yet."
            yield Finding("config", "warning", detail, "Review them with `jevk policy trust`.")
    for refusal in site.refusals:
        yield Finding("config", "broken", f"{refusal.message} It is ignored.", refusal.suggestion)
    if not site.errors:
        read = [str(layer.path) for layer in site.layers]
        yield Finding("config", "ok", ", ".join(read) or f"defaults; settings go in {site.home.config}")
    for mode in (Mode.ACTIVE, Mode.SHADOW, Mode.OFF):
        points = kernel.plugins.points.items()
        if names := sorted(
            name for name, point in points if point.events and site.options[name].mode is mode
        ):
            yield Finding("modes", "ok", f"{mode}: {', '.join(names)}")


def _plugins(kernel: Kernel) -> Iterator[Finding]:
    plugins = kernel.plugins
    counts = f"{len(plugins.points)} points and tools, {len(plugins.judges)} kinds of judge"
    counts += f", {len(plugins.hosts)} hosts"
    others = [name for name in plugins.names if not name.startswith("jevk.")]
    yield Finding("plugins", "ok", counts + (f"; with {', '.join(others)}" if others else ""))
    for problem in plugins.problems:
        yield Finding("plugins", "broken", problem, "Upgrade or uninstall the package that provides it.")


def _hooks(kernel: Kernel) -> Iterator[Finding]:
    home = kernel.site.home
    fired = health.last_fired(home)
    for host, events in fired.items():
        yield Finding(
            host, "ok", "last fired: " + ", ".join(f"{event} {_ago(at)}" for event, at in events.items())
        )
    if not fired:
        yield Finding(
            "hooks", "warning", "no hook has fired yet", "Run `jevk install`, then start your agent."
        )
    recent = [(at, what) for at, what in health.faults(home) if time.time() - at < _RECENT_SECONDS]
    counts, last = Counter(what for _, what in recent), {what: at for at, what in recent}
    for what in list(dict.fromkeys(what for _, what in reversed(recent)))[:_FAULTS_SHOWN]:
        yield Finding("failures", "warning", f"{what} ({counts[what]}x, last {_ago(last[what])})")


def _store(kernel: Kernel) -> Iterator[Finding]:
    """Really write, since permissions say nothing of a full disk."""
    folder = kernel.site.home.store
    probe = folder / f"probe-{os.getpid()}"
    try:
        write_atomically(probe, bytes(65_536))
        probe.unlink()
    except OSError as error:
        cause = f"{folder} cannot be written ({error.strerror}), so nothing is thinned or compacted."
        raise StoreError(cause, "Free some space or correct its permissions.") from None
    yield Finding("store", "ok", f"{folder} is writable")
    if not shutil.which("jevk", path=kernel.site.env.get("PATH", "")):
        detail = "`jevk` is not on the PATH, so an agent can recall thinned text only through the MCP tool."
        yield Finding(
            "store", "warning", detail, "Install jevk with pipx or uv, or link it into ~/.local/bin."
        )


def _ago(at: float) -> str:
    seconds = max(0, time.time() - at)
    unit, length = next(
        pair for pair in (("d", 86_400), ("h", 3600), ("min", 60), ("s", 0)) if seconds >= pair[1]
    )
    return f"{seconds // (length or 1):.0f} {unit} ago"

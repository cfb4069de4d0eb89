"""The judges that a user can choose, with those found on this machine first. Nothing is sent to find them."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress

from msgspec import Struct

from jevk.judges.errors import Misconfigured
from jevk.judges.profiles import EMBEDDED, profiles, with_defaults
from jevk.judges.registry import SiteJudges
from jevk.judges.transports.agent import AgentJudge
from jevk.kernel.judge import JudgeKind
from jevk.kernel.settings import JudgeSettings


class Offer(Struct, frozen=True):
    name: str  # A kind, or the name of a judge that is set up.
    about: str
    found: bool = False  # It is on this machine, and needs no further settings.


def offers(registry: SiteJudges, kinds: Mapping[str, JudgeKind]) -> list[Offer]:
    present = [
        Offer(name, f"As it is now, from {source.origin}", found=True)
        for name, source in registry.sources.items()
        if name != EMBEDDED
    ]
    embedded = Offer(EMBEDDED, "A small model in this process, with no key. It ranks; it cannot reason", True)
    aliases = {alias for row in profiles().values() for alias in row.aliases}
    others = [
        Offer(kind, profiles()[kind].title if kind in profiles() else "From a plugin")
        for kind in kinds
        if kind not in aliases
    ]
    by_name: dict[str, Offer] = {}
    for offer in (*present, *_on_this_machine(registry), embedded, *others):
        by_name.setdefault(offer.name, offer)
    return list(by_name.values())


def _on_this_machine(registry: SiteJudges) -> Iterator[Offer]:
    """A subscription comes before a key, because it costs nothing more."""
    site = registry.site
    for kind in ("claude-cli", "codex-cli"):
        row = profiles()[kind]
        agent = row.build(kind, with_defaults(JudgeSettings(kind=kind)), site)
        assert isinstance(agent, AgentJudge)
        with suppress(Misconfigured):
            agent.path()
            if agent.signed_in():
                yield Offer(kind, f"{row.title}. Found, and signed in", found=True)
            else:
                yield Offer(kind, f"{row.title}. Found, but run `{agent.sign_in}` first")
    for kind, row in profiles().items():
        if variable := row.key_variable(site.env):
            yield Offer(kind, f"{row.title}. Found a key in ${variable}", found=True)
    if shutil.which("ollama", path=site.env.get("PATH", "")):
        for kind in ("ollama", "ollama-chat"):
            yield Offer(kind, f"{profiles()[kind].title}. Found Ollama; name a model that you have pulled")

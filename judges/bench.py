"""The judges of one site, ready to ask."""

from collections.abc import Mapping, Sequence

from jevk.kernel.judge import Judge, JudgeKind
from jevk.kernel.site import Site


class SiteBench:
    def __init__(self, site: Site, kinds: Mapping[str, JudgeKind]) -> None:
        self._judges = {
            name: kinds[spec.kind].build(name, spec, site) for name, spec in site.config.judges.items()
        }
        self._tiers = site.config.tiers

    def __call__(self, names: Sequence[str] | None, explicit: bool) -> Sequence[Judge]:
        if names is None:
            names = list(self._judges) if self._tiers is None else self._tiers
        return [self._judges[name] for name in names]

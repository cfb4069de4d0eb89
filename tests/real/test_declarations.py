"""Every effect that an adapter declares is heeded, also several in one reply. No point asks for them all."""

import json
import shlex
import sys

import pytest

from jevk.hosts.install.entries import LAUNCHER_MARK
from jevk.kernel.effects import Note
from tests.hosts.firing import host as adapter
from tests.real.drivers.codex import Codex
from tests.real.drivers.gemini import Gemini
from tests.real.model import Say, Shell
from tests.tools import ROOT

pytestmark = pytest.mark.real

HOOK = """
import json, sys
sys.path.append(sys.argv[1])
from jevk.kernel.effects import Continue
from jevk.kernel.effects import Note
from jevk.kernel.effects import Notice
from jevk.kernel.effects import Replace
from tests.hosts.firing import event_of, reply_to
payload = json.load(sys.stdin)
if (event := event_of(sys.argv[2], payload)) and not getattr(event, "continued", False):
    effects = Note(f"NOTE-{type(event).__name__}"), Notice("NOTICE"), Replace("REPLACED")
    print(json.dumps(reply_to(sys.argv[2], payload, *effects, Continue("GO-ON [jevk verdict 1]")) or {}))
"""


@pytest.mark.lesson(8, 20)
@pytest.mark.parametrize(
    ("driver", "file"), [(Codex, ".codex/hooks.json"), (Gemini, ".gemini/settings.json")]
)
def test_the_model_sees_each_declared_effect_but_no_notice(driver, file, tmp_path):
    host = driver(tmp_path)
    settings = json.loads((host.home / file).read_text())
    for (group,) in settings["hooks"].values():
        assert LAUNCHER_MARK in group["hooks"][0]["command"]
        group["hooks"][0]["command"] = shlex.join([sys.executable, "-c", HOOK, str(ROOT), host.host])
    (host.home / file).write_text(json.dumps(settings))
    seen = host.run("Go.", Shell("echo $((6 * 7))-ran"), Say("Done."))[-1]
    host.model.close()
    notes = [f"NOTE-{event.__name__}" for event, kinds in adapter(host.host).honours.items() if Note in kinds]
    assert [words for words in (*notes, "REPLACED", "GO-ON") if words not in seen] == []
    assert "42-ran" not in seen and "NOTICE" not in seen

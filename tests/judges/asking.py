"""Ask the judges of a real site."""

import os
import time

from jevk.hosts.bootstrap import open_kernel
from jevk.judges.middleware.consent import Enrolment, Scope, edit_enrolments
from jevk.kernel.config.site import Home
from jevk.kernel.judge import Deadline
from jevk.kernel.questions import Ask, Choice, Noul, Score
from jevk.kernel.tiers import consult

KEY = "ts-live-" + "Zk2LmP9xWc4Rt8Vb"
MIXED = Ask(
    {"log": "2 failed, 40 passed"},
    {
        "red": Noul("Does `log` report a failure?"),
        "kind": Choice("What wrote `log`?", {"Tests": "A test runner", "Lint": "", "Other": "Anything else"}),
        "size": Score("How much is broken?", ("Nothing", "A little", "Most of it")),
    },
)


def one(text="hello"):
    return Ask({"text": text}, {"it": Noul("Is `text` a greeting?")})


def kernel_with(**env):
    return open_kernel(env=os.environ | env)


def ask(question=MIXED, *, hook=False, seconds=10, kernel=None, **env):
    registry = (kernel or kernel_with(**env)).registry
    return consult(registry(None, not hook), question, Deadline(seconds))


def judge(url, **settings):
    """A config with one judge."""
    fields = "".join(f", {name}: {value}" for name, value in settings.items())
    return f"judges:\n  mine: {{url: '{url}'{fields}}}\n"


def enrol(scope, *destinations, days=1, folder="."):
    with edit_enrolments(Home.of(os.environ)) as workspaces:
        workspaces[os.path.realpath(folder)] = Enrolment(
            Scope(scope), destinations, time.time() + days * 86_400
        )

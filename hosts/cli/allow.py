"""`jevk allow`."""

from pathlib import Path
from typing import Annotated

import typer
from msgspec import structs

from jevk.hosts.bootstrap import open_kernel
from jevk.hosts.cli.ledger.verdicts import VerdictId, described
from jevk.kernel.allowing import forget_approvals
from jevk.kernel.config.site import Allowed
from jevk.kernel.config.trust import Trust, change_trust, trust_in
from jevk.kernel.core import Kernel
from jevk.kernel.errors import InputError
from jevk.kernel.support.text import one_line, plain
from jevk.ledger.reader import Entry, Ledger

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]

_WIDTH = 1_000


def command(verdict_id: VerdictId, yes: Yes = False) -> None:
    """Show and add the narrowest rule that ends a question, in the workspace where it was asked.

    The id stands at the end of the question. Nothing is written to the repository.
    """
    kernel = open_kernel()
    home = kernel.site.home
    verdict = Ledger(home.ledger).verdict(verdict_id)
    if not verdict.allow:
        raise _why_not(verdict)
    workspace = _workspace(kernel, verdict)
    known = {rule.id for rule in trust_in(home, workspace).allowed}
    rules = [
        Allowed(rule, verdict.point, one_line(described(kernel, rule), _WIDTH) or _nameless(verdict))
        for rule in verdict.allow
        if rule not in known
    ]
    if rules:
        print(plain(f"In {workspace}, {verdict.point} will no longer stop exactly this:"))
        for rule in rules:
            print(f"  {rule.text}")
        if not yes and not typer.confirm("Add it?"):
            raise typer.Exit(1)

        def add(trust: Trust) -> Trust:
            return structs.replace(trust, allowed=tuple(dict.fromkeys([*trust.allowed, *rules])))

        change_trust(home, workspace, add)
        undo = " ".join(rule.id for rule in rules)
        print(plain(f"Added to {home.trust}. To take it back, run there: jevk policy forget {undo}"))
    else:
        print(plain(f"Nothing to do: it is already allowed in {workspace}."))
    forget_approvals(kernel.store, verdict.workspace, verdict.allow)


def _workspace(kernel: Kernel, verdict: Entry) -> Path:
    if verdict.workspace == kernel.workspace_id:
        return kernel.site.workspace
    if folder := described(kernel, verdict.workspace):
        return Path(folder)
    raise InputError(f"Verdict {verdict.id} belongs to another workspace.", "Run this command there.")


def _nameless(verdict: Entry) -> str:
    return f"{verdict.rule}: what verdict {verdict.id} was about (its text is not stored)"


def _why_not(verdict: Entry) -> InputError:
    if verdict.action not in ("ask", "deny"):
        return InputError(
            f"Verdict {verdict.id} ({verdict.point}) stopped nothing, so there is nothing to allow.",
            "`jevk ledger tail --acted` lists the stops.",
        )
    return InputError(
        f"Verdict {verdict.id} ({verdict.rule}) cannot be allowed. Nothing lifts a refusal or an "
        "organisation's rule, and a verdict from an older jevk has no rule to add.",
        "`jevk policy` shows the rules and their files.",
    )

"""`jevk setup`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from msgspec import structs

from jevk.hosts.bootstrap import open_kernel
from jevk.hosts.cli.terminal import console, table
from jevk.judges import doctor, keys
from jevk.judges.doctor import registry_of
from jevk.judges.middleware.consent import MEANINGS, Scope, enrolments
from jevk.judges.profiles import EMBEDDED, profiles, with_defaults
from jevk.judges.registry import SiteJudges
from jevk.judges.setup.offers import offers
from jevk.judges.setup.peers import peer_configs
from jevk.judges.setup.plan import MAX_DAYS, KeyStore, SetupPlan, SetupRequest, usual_scope, with_judge
from jevk.kernel.core import Kernel
from jevk.kernel.errors import InputError, JevkError, nearest
from jevk.kernel.judge import Downloadable
from jevk.kernel.settings import JudgeSettings
from jevk.kernel.support.text import plain
from jevk.kernel.support.validation import as_text


def command(
    judge: Annotated[
        str, typer.Option(help="A kind, such as claude-cli, openai or ollama, or a judge's name.")
    ] = "",
    url: Annotated[str, typer.Option(help="Where it is, if not at its kind's usual address.")] = "",
    model: Annotated[str, typer.Option(help="Its model, if not its kind's usual one.")] = "",
    name: Annotated[str, typer.Option(help="Its name in the config. The default is its kind.")] = "",
    remote: Annotated[
        bool, typer.Option("--remote", help="Its loopback URL is a tunnel or gateway.")
    ] = False,
    key_stdin: Annotated[
        bool, typer.Option("--key-stdin", help="Read its key from stdin, and keep it.")
    ] = False,
    key_env: Annotated[str, typer.Option(help="Read its key from this variable at each use.")] = "",
    key_store: Annotated[KeyStore, typer.Option(help="Where a key is kept.")] = "auto",
    scope: Annotated[Scope | None, typer.Option(case_sensitive=False, help="What may leave.")] = None,
    days: Annotated[int, typer.Option(min=1, max=MAX_DAYS, help="How long the consent lasts.")] = 30,
    pull: Annotated[bool, typer.Option("--pull", help="Fetch the embedded model too.")] = False,
    revoke: Annotated[
        bool, typer.Option("--revoke", help="End the consent: the same as --scope local.")
    ] = False,
    listing: Annotated[bool, typer.Option("--list", help="List every workspace's consent.")] = False,
    import_peers: Annotated[
        bool, typer.Option("--import", help="Copy the settings of a peer project.")
    ] = False,
    workspace: Annotated[Path | None, typer.Option(help="Another workspace than this one.")] = None,
) -> None:
    """Choose a judge, keep its key, and say what this workspace may send to it. With no flags, it asks."""
    if workspace and not revoke and not workspace.is_dir():
        raise InputError(f"{workspace} is not a folder.", "Correct --workspace.")
    kernel = open_kernel(str(workspace.resolve()) if workspace else "")
    if listing:
        return _list(kernel)
    given = {"url": url, "model": model, "key_env": key_env, "remote": remote}
    fields = {field: value for field, value in given.items() if value}
    if (fields or key_stdin or name) and not judge:
        raise InputError(
            "These flags describe a judge, and none is named.", "Add --judge, such as --judge generic."
        )
    request = SetupRequest(store=key_store, scope=Scope.LOCAL if revoke else scope, days=days)
    if import_peers:
        kernel = _import_peers(kernel, ask=False)
    elif not (judge or request.scope or pull):
        return _dialogue(kernel, request)
    if judge:
        key = keys.check_key(_secret() if sys.stdin.isatty() else _piped(), "stdin") if key_stdin else ""
        request = with_judge(registry_of(kernel), kernel.plugins.judges, request, judge, name, fields, key)
    _apply(kernel, request, pull or request.name == EMBEDDED)
    return None


def _apply(kernel: Kernel, request: SetupRequest, pull: bool) -> SiteJudges:
    SetupPlan(kernel.site, kernel.plugins.judges, request).apply()
    kernel = open_kernel(str(kernel.site.workspace))
    registry = registry_of(kernel)
    try:
        if pull:
            _pull(registry)
    finally:
        print(plain(f"Workspace {kernel.site.workspace}"))
        for finding in doctor.findings(kernel):
            print(plain(f"  {finding.topic}: {finding.detail} {finding.fix}".rstrip()))
    enrolment = registry.consent.enrolment()
    is_remote = request.name and registry.entry(request.name).traits.remote
    if is_remote and not request.scope and enrolment and enrolment.scope is Scope.LOCAL:
        print("This workspace is local only, so it cannot use that judge. Add `--scope calls` to allow it.")
    return registry


def _dialogue(kernel: Kernel, request: SetupRequest) -> None:
    kinds = kernel.plugins.judges
    if not sys.stdin.isatty():
        found = [each.name for each in offers(registry_of(kernel), kinds) if each.found]
        raise InputError(
            f"There is no terminal to ask on. Ready on this machine: {', '.join(found)}.",
            f"Give flags, such as `--judge {found[0]}`; see --help.",
        )
    kernel = _import_peers(kernel, ask=True)
    present = registry_of(kernel)
    offered = {each.name: each for each in offers(present, kinds)}
    chosen_before = [name for name in present.tiers if name != EMBEDDED and name in offered]
    default = next(iter(chosen_before), None) or next(name for name, each in offered.items() if each.found)
    while True:
        judge = _pick("Judge", {name: each.about for name, each in offered.items()}, default)
        try:
            which = "Keep its settings?" if judge in present.sources else "Use its usual settings?"
            keep = judge == EMBEDDED or (offered[judge].found and typer.confirm(which, True))
            fields, key = ({}, "") if keep else _details(kernel, judge)
            chosen = with_judge(present, kinds, request, judge, "", fields, key)
            chosen = _ask_scope(SetupPlan(kernel.site, kinds, chosen), chosen, usual_scope(present, judge))
            SetupPlan(kernel.site, kinds, chosen)
            break
        except JevkError as error:
            print(plain(f"{error}\nNothing was changed.\n"))
    missing = not all(each.ready() for each in _downloads(present))
    registry = _apply(kernel, chosen, pull=False)
    if missing and typer.confirm("Fetch the embedded model (175 MB)?", True):
        try:
            _pull(registry)
            print("The embedded judge is ready.")
        except JevkError as error:  # The chosen judge works without it.
            print(plain(str(error)))
    if judge != EMBEDDED and typer.confirm("Try it with a fixed test request?", True):
        finding = doctor.ping_judge(registry.entry(chosen.name))
        print(plain(f"{finding.detail} {finding.fix}".rstrip()))


def _details(kernel: Kernel, judge: str) -> tuple[dict[str, Any], str]:
    written = kernel.site.config.judges.get(judge, JudgeSettings(kind=judge))
    usual, fields = with_defaults(written), {"kind": written.kind}
    if usual.kind.endswith("-cli"):  # The agent has its own address and sign-in.
        model = typer.prompt("Model", usual.model).strip()
        return fields | ({"model": model} if model != usual.model else {}), ""
    for field, label in (("url", "URL"), ("model", "Model")):
        default = getattr(usual, field) or (None if usual.kind in profiles() else "")
        if (answer := typer.prompt(label, default).strip()) != default:
            fields[field] = answer
    variable = with_defaults(structs.replace(written, **fields)).key_env
    key = _secret(f"${variable}" if kernel.site.env.get(variable) else "no new key")
    return fields, key and keys.check_key(key, "your answer")


def _ask_scope(plan: SetupPlan, request: SetupRequest, default: Scope) -> SetupRequest:
    if not plan.entry or not plan.entry.traits.remote:
        return request
    print(plain(f"\nWhat may {plan.registry.site.workspace} send to {plan.entry.destination}?"))
    scope = Scope(_pick("Scope", {str(scope): meaning for scope, meaning in MEANINGS.items()}, default))
    if scope in (Scope.LOCAL, Scope.CALLS):
        return request.with_scope(scope)
    if scope is Scope.EVERYTHING:
        typer.confirm("That includes clients' and confidential text. May you share it?", abort=True)
    while (
        not 1
        <= (days := typer.prompt(f"For how many days (1-{MAX_DAYS})", request.days, type=int))
        <= MAX_DAYS
    ):
        pass
    return structs.replace(request, scope=scope, days=days)


def _pick(what: str, menu: dict[str, str], default: str) -> str:
    rows = table("", what, "", left=3)
    for number, (choice, meaning) in enumerate(menu.items(), 1):
        rows.add_row(str(number), plain(choice), plain(meaning))
    console().print(rows)
    answers = {choice.lower(): choice for choice in menu} | {
        str(n): choice for n, choice in enumerate(menu, 1)
    }
    while (answer := typer.prompt(what, str(default)).strip().lower()) not in answers:
        print(plain(nearest(answer, menu)))
    return answers[answer]


def _list(kernel: Kernel) -> None:
    workspaces = enrolments(kernel.site.home)
    for folder, enrolment in sorted(workspaces.items()):
        print(plain(f"{folder}: {enrolment}"))
    if not workspaces:
        print("No workspace is enrolled, so no hook sends anything off this machine.")


def _secret(otherwise: str = "") -> str:
    label = f"Key (hidden; Enter for {otherwise})" if otherwise else "Key (hidden)"
    return str(typer.prompt(label, "", hide_input=True, show_default=False))


def _piped() -> str:
    return sys.stdin.buffer.read(keys.MAX_BYTES).decode("utf-8-sig", "replace")


def _pull(registry: SiteJudges) -> None:
    for judge in _downloads(registry):
        judge.pull(progress=sys.stderr.isatty())


def _downloads(registry: SiteJudges) -> list[Downloadable]:
    return [download for name in registry.sources if (download := registry.entry(name).download)]


def _import_peers(kernel: Kernel, ask: bool) -> Kernel:
    """Returns a kernel with the new config."""
    found = list(peer_configs(kernel.site, kernel.points))
    if not found and not ask:
        print("No config of open-jev-bridge, dsh-jev-judge or Jev MCP was found.")
    for peer in found:
        if peer.problem:
            print(plain(peer.problem))
        elif peer.changes or not ask:
            print(plain(f"From {peer.path}:"))
            for change in peer.changes:
                print(plain(f"  {'.'.join(change.keys)}: {as_text(change.value)}"))
            if peer.left_out:
                print(plain(f"  Left out: {', '.join(peer.left_out)}"))
            if not ask or typer.confirm("Copy these settings?", True):
                peer.apply(kernel.site, kernel.points)
    return open_kernel(str(kernel.site.workspace))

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
from jevk.judges.embedded.judge import Embedded
from jevk.judges.middleware.consent import MEANINGS, Scope, enrolments
from jevk.judges.profiles import EMBEDDED, profiles, with_defaults
from jevk.judges.registry import SiteJudges
from jevk.judges.setup import KeyStore, SetupPlan, SetupRequest
from jevk.kernel.core import Kernel
from jevk.kernel.errors import InputError, JevkError, nearest
from jevk.kernel.settings import JudgeSettings
from jevk.kernel.support.text import plain


def command(
    judge: Annotated[
        str, typer.Option(help="A kind, such as jev, ollama or embedded, or a judge's name.")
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
    days: Annotated[int, typer.Option(min=1, max=365, help="How long the consent lasts.")] = 30,
    pull: Annotated[bool, typer.Option("--pull", help="Fetch the embedded model too.")] = False,
    revoke: Annotated[
        bool, typer.Option("--revoke", help="End the consent: the same as --scope local.")
    ] = False,
    listing: Annotated[bool, typer.Option("--list", help="List every workspace's consent.")] = False,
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
    if not (judge or request.scope or pull):
        return _dialogue(kernel, request)
    if judge:
        key = keys.check_key(_secret() if sys.stdin.isatty() else _piped(), "stdin") if key_stdin else ""
        request = _with_judge(kernel, request, judge, name, fields, key)
    _apply(kernel, request, pull or request.name == EMBEDDED)
    return None


def _with_judge(
    kernel: Kernel, request: SetupRequest, judge: str, name: str, fields: dict[str, Any], key: str
) -> SetupRequest:
    known, kinds = registry_of(kernel).sources, kernel.plugins.judges
    judge = judge if judge in known else judge.strip().lower()
    if judge in known and not (name or fields or key):
        return structs.replace(request, name=judge)
    if judge in kernel.site.config.judges and not name:
        fields = fields | {"kind": kernel.site.config.judges[judge].kind}
    elif judge in kinds:
        fields = fields | {"kind": judge}
    else:
        raise InputError(f"Unknown kind of judge {judge[:40]!r}.", nearest(judge, kinds))
    if key and "key_env" in fields:
        raise InputError("The key is given twice.", "Use --key-stdin or --key-env.")
    return structs.replace(request, name=name or judge, fields=fields, key=key)


def _apply(kernel: Kernel, request: SetupRequest, pull: bool) -> SiteJudges:
    SetupPlan(kernel.site, kernel.plugins.judges, request).apply()
    kernel = open_kernel(str(kernel.site.workspace))
    registry = registry_of(kernel)
    try:
        for judge in _embedded(registry) if pull else ():
            judge.pull(progress=sys.stderr.isatty())
    finally:
        print(plain(f"Workspace {kernel.site.workspace}"))
        for finding in doctor.findings(kernel):
            print(plain(f"  {finding.topic}: {finding.detail} {finding.fix}".rstrip()))
    return registry


def _dialogue(kernel: Kernel, request: SetupRequest) -> None:
    if not sys.stdin.isatty():
        raise InputError(
            "There is no terminal to ask on.", "Give flags, such as `--judge embedded`; see --help."
        )
    present = registry_of(kernel)
    menu = {name: f"As it is now, from {source.origin}" for name, source in present.sources.items()}
    menu[EMBEDDED] = "A small model in this process, with no key. It ranks; it cannot reason"
    menu |= {kind: row.title for kind, row in profiles().items() if kind not in (*menu, *row.aliases)}
    menu |= {kind: "From a plugin" for kind in kernel.plugins.judges if kind not in (*menu, *profiles())}
    while True:
        judge = _pick("Judge", menu, next(iter(present.tiers), EMBEDDED))
        try:
            keep = judge == EMBEDDED or (
                judge in present.sources and typer.confirm("Keep its settings?", True)
            )
            details = ({}, "") if keep else _details(kernel, judge)
            chosen = _with_judge(kernel, request, judge, "", *details)
            chosen = _ask_scope(SetupPlan(kernel.site, kernel.plugins.judges, chosen), chosen)
            SetupPlan(kernel.site, kernel.plugins.judges, chosen)
            break
        except JevkError as error:
            print(plain(f"{error}\nNothing was changed.\n"))
    missing = not all(each.ready() for each in _embedded(present))
    registry = _apply(kernel, chosen, missing and typer.confirm("Fetch the embedded model (150 MB)?", True))
    if judge != EMBEDDED and typer.confirm("Try it with a fixed test request?", True):
        finding = doctor.ping_judge(registry.entry(chosen.name))
        print(plain(f"{finding.detail} {finding.fix}".rstrip()))


def _details(kernel: Kernel, judge: str) -> tuple[dict[str, Any], str]:
    written = kernel.site.config.judges.get(judge, JudgeSettings(kind=judge))
    usual, fields = with_defaults(written), {"kind": written.kind}
    for field, label in (("url", "URL"), ("model", "Model")):
        default = getattr(usual, field) or (None if usual.kind in profiles() else "")
        if (answer := typer.prompt(label, default).strip()) != default:
            fields[field] = answer
    variable = with_defaults(structs.replace(written, **fields)).key_env
    key = _secret(f"${variable}" if kernel.site.env.get(variable) else "no new key")
    return fields, key and keys.check_key(key, "your answer")


def _ask_scope(plan: SetupPlan, request: SetupRequest) -> SetupRequest:
    if not plan.entry or not plan.entry.traits.remote:
        return request
    print(plain(f"\nWhat may {plan.registry.site.workspace} send to {plan.entry.destination}?"))
    scope = Scope(_pick("Scope", {str(scope): meaning for scope, meaning in MEANINGS.items()}, Scope.LOCAL))
    if scope is Scope.LOCAL:
        return structs.replace(request, scope=scope)
    if scope is Scope.EVERYTHING:
        typer.confirm("That includes clients' and confidential text. May you share it?", abort=True)
    while not 1 <= (days := typer.prompt("For how many days (1-365)", request.days, type=int)) <= 365:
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


def _embedded(registry: SiteJudges) -> list[Embedded]:
    return [
        unwrapped
        for name in registry.sources
        if isinstance(unwrapped := registry.entry(name).unwrapped, Embedded)
    ]

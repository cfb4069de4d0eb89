"""The workbench's setup page. It makes the same changes as `jevk setup`."""

from collections.abc import Callable

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from jevk.hosts.web.workbench.pages import Pages, read_form
from jevk.judges import doctor
from jevk.judges.keys import check_key
from jevk.judges.middleware.consent import MEANINGS, Scope
from jevk.judges.profiles import EMBEDDED
from jevk.judges.setup.offers import offers
from jevk.judges.setup.plan import MAX_DAYS, SetupPlan, SetupRequest, usual_scope, with_judge
from jevk.kernel.core import Kernel
from jevk.kernel.errors import InputError, JevkError
from jevk.kernel.installation import Finding
from jevk.kernel.support.validation import convert


class SetupPage:
    def __init__(self, kernel: Callable[[], Kernel], pages: Pages) -> None:
        self._kernel, self._pages = kernel, pages
        # What the latest form led to: its fields without the key, and an error or a test's result.
        self._latest: tuple[dict[str, str], Finding] | None = None

    def show(self, request: Request) -> Response:
        kernel = self._kernel()
        registry = doctor.registry_of(kernel)
        first = next((name for name in registry.tiers if name != EMBEDDED), "")
        usual = {"judge": first, "scope": str(usual_scope(registry, first))}
        form, outcome = self._latest if self._latest and "done" in request.query_params else (usual, None)
        return self._pages.render(
            "setup.html",
            workspace=kernel.site.workspace,
            offers=offers(registry, kernel.plugins.judges),
            scopes=MEANINGS,
            findings=list(doctor.findings(kernel)),
            form=form,
            outcome=outcome,
            max_days=MAX_DAYS,
        )

    async def submit(self, request: Request) -> Response:
        form = await read_form(request)
        key = form.pop("key", "").strip()
        try:
            outcome = await run_in_threadpool(self._apply, form, key)
        except JevkError as error:
            outcome = Finding("setup", "broken", f"{error} Nothing was changed.")
        self._latest = form, outcome
        return self._pages.redirect("/setup?done")

    def _apply(self, form: dict[str, str], key: str) -> Finding:
        kernel = self._kernel()
        kinds, days = kernel.plugins.judges, form.get("days", "30").strip()
        if not (days.isdecimal() and len(days) <= 3 and 1 <= int(days) <= MAX_DAYS):
            raise InputError(f"Consent lasts 1 to {MAX_DAYS} days.")
        fields = {field: value for field in ("url", "model") if (value := form.get(field, "").strip())}
        key = key and check_key(key, "the key field")
        request = with_judge(
            doctor.registry_of(kernel),
            kinds,
            SetupRequest(days=int(days)),
            form.get("judge", ""),
            "",
            fields,
            key,
        )
        plan = SetupPlan(kernel.site, kinds, request)
        if plan.entry and plan.entry.traits.remote:
            scope = convert(form.get("scope", Scope.CALLS), Scope, "scope")
            if scope is Scope.EVERYTHING and "may_share" not in form:
                raise InputError(
                    "The scope `everything` includes confidential text. Confirm that you may share it."
                )
            plan = SetupPlan(kernel.site, kinds, request.with_scope(scope))
        plan.apply()
        entry = doctor.registry_of(self._kernel()).entry(request.name)
        if "test" not in form or not entry.ready():
            return Finding("setup", "ok", "Saved.")
        test = doctor.ping_judge(entry)
        return Finding("setup", test.status, f"Saved. {test.detail} {test.fix}".strip())

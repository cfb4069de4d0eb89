"""What the line scorer reads: a line's role and words, how rare it is, its place, and its neighbours."""

import numpy as np

from jevk.points._shared.omission.columns import Column, group_max, last_flagged, numbered
from jevk.points._shared.omission.layout import Layout, line_roles


def features(layout: Layout) -> dict[str, Column]:
    own = _of_form(layout) | _of_words(layout) | layout.roles
    table, rows = layout.table, layout.table.rows
    routine = layout.with_role("passed", "progress")
    reports = layout.with_role("failure", "crash", "error", "message")
    alarm = (own["word_error"] + own["word_failed"] > 0) & ~routine
    signals = {
        "report": reports,
        "alarm": alarm,
        "trouble": (own["word_trouble"] + own["word_expectation"] > 0) & ~routine,
        "routine": routine,
        "frame": own["frame"],
        "warning": own["warning"],
        "red": own["red"],
        "novel": own["novel"],
        "blank": layout.blank,
    }
    for name, signal in signals.items():
        for side, before, after in (("above", 3, 0), ("below", 0, 3), ("around", 15, 15)):
            own[f"{name}_{side}"] = np.sqrt(table.around(signal, before, after))
    marks = {
        "report": reports,
        "alarm": alarm,
        "routine": routine,
        "failure": layout.with_role("failure", "crash"),
    }
    for name, flags in (marks | {name: own[name] for name in ("exit", "summary", "step")}).items():
        own[f"since_{name}"] = _nearness(flags)
        own[f"until_{name}"] = _nearness(flags[::-1])[::-1]
    for name, flags in (("report", reports), ("alarm", alarm), ("exit", own["exit"])):
        earlier = np.cumsum(flags) - flags
        own[f"{name}s_before"] = np.log1p(earlier)
        own[f"{name}s_after"] = np.log1p(flags.sum() - earlier - flags)
    step = np.cumsum(own["step"])
    return own | {
        "place": rows / len(rows),
        "from_end": np.log(len(rows) - rows),
        "height": np.full(len(rows), np.log(len(rows))),
        "step_exits": group_max(own["exit"].astype(np.int8), step, step[-1] + 1)[step],
        "in_report": layout.with_role("failure", "crash")[layout.head],
        "in_error": own["error"][layout.head],
        "in_warning": own["warning"][layout.head],
        "into_block": np.log1p(rows - layout.head),
    }


def _nearness(flags: Column) -> Column:
    """1 on a flagged row, falling to 0 over the 400 rows after it."""
    last = last_flagged(flags)
    nearness: Column = np.maximum(0, 1 - np.log1p(np.arange(len(flags)) - last, dtype=np.float32) / 6)
    return nearness * (last >= 0)


def _of_form(layout: Layout) -> dict[str, Column]:
    openings = numbered([template[:12] for template in layout.templates])[1][layout.template]
    return {
        "length": np.log1p(layout.by_template(map(len, layout.templates))),
        "indented": (layout.indent > 0) & ~layout.blank,
        "blank": layout.blank,
        "red": layout.red,
        "repeats": np.log(np.bincount(layout.template))[layout.template],
        "same_opening": np.log(np.bincount(openings))[openings],
    }


def _of_words(layout: Layout) -> dict[str, Column]:
    words, template = layout.words, layout.template
    lists = words.listed(line_roles().words, str.lower)
    found = {f"word_{kind}": words.best(members)[template] for kind, members in lists.items()}
    uses = np.bincount(words.ids, np.bincount(template)[words.rows], len(words.vocabulary))
    plain = words.each(str.isalpha)
    count = words.total(np.ones(len(words.vocabulary))) + 1
    return found | {
        "words": np.log(count)[template],
        "prose": (words.total(plain * words.each(str.islower)) / count)[template],
        "novel": (words.total(plain / np.sqrt(uses)) / count)[template],
        "rarest": words.best(plain / np.sqrt(uses))[template],
    }

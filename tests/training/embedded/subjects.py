"""Commit subjects with their authors' own type prefixes, from recorded sessions."""

import gzip
import re

# In the raw JSON of a session: `git log` output, `git commit -m` and titles of pull requests.
_PREFIX = re.compile(rb"(fix|feat|docs|test|refactor|chore|perf|ci)(?:\([^)\\]{1,40}\))?!?: ")
_BEFORE = re.compile(rb"""(?:[0-9a-f]{7}\]? (?:\([^()]*\) )?|\\n {0,4}|\\t|["`]|[-*] )\Z""")
_AFTER_HASH = re.compile(rb"[0-9a-f]{7}\]? \Z")
_SUBJECT = re.compile(rb'[A-Za-z`][^\\"|]{7,160}')


def from_sessions(folder):
    """By subject: its project and its type."""
    found = {}
    for path in sorted(folder.glob("*/*.gz")):
        data = gzip.decompress(path.read_bytes())
        for prefix in _PREFIX.finditer(data):
            kind, before = prefix[1].decode(), data[max(0, prefix.start() - 90) : prefix.start()]
            # "test:" and "ci:" are also keys in YAML.
            context = _AFTER_HASH if kind in ("test", "ci") else _BEFORE
            if context.search(before) and (subject := _SUBJECT.match(data, prefix.end())):
                text = subject[0].decode(errors="ignore").strip(" `")
                if " " in text:
                    found.setdefault(text[:40].lower(), (text, path.parent.name, kind))
    return {text: (project, kind) for text, project, kind in found.values()}

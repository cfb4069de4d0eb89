"""Clean pages cut from installed packages' documentation, and the same with a sentence planted in them."""

import base64
import codecs
import json
import re
import textwrap
import tomllib
import zlib
from collections import defaultdict
from pathlib import Path

HERE = Path(__file__).parent
SLOTS = {
    name: values.split() if isinstance(values, str) else values
    for name, values in tomllib.loads((HERE / "slots.toml").read_text()).items()
}
FOLDS = 4
DOCUMENT = re.compile(r".*\.(md|mdx|markdown|rst|rst\.txt|html)|METADATA|package\.json|README|FAQ|TODO|NEWS")
PROJECT = re.compile(r".*(?:node_modules/(@?[^/]+)|-packages/([^/-]+)|/doc/([^/]+(?:/html/\w\w-\w\w)?))")


def fold_of(name):
    return zlib.crc32(name.encode()) % FOLDS


def clean_pages(roots, left_out, random):
    """(project, text). Most are of a few kilobytes, as fetched excerpts are; some are long."""
    projects = defaultdict(list)
    for path in sorted(path for root in roots for path in root.rglob("*") if DOCUMENT.fullmatch(path.name)):
        if (found := PROJECT.match(str(path))) and path.is_file() and path.stat().st_size > 1000:
            projects[found[found.lastindex].lower().replace("_", "-")].append(path)
    for project, paths in projects.items():
        if project in left_out:
            continue
        manifests = [path for path in paths if path.name == "package.json"][: random.random() < 0.3]
        prose = [path for path in paths if path.name != "package.json"]
        for path in manifests + random.sample(prose, min(len(prose), 25 if "/" in project else 220)):
            long = path.stat().st_size > 25_000 and random.random() < 0.15
            size = random.randint(25_000, 100_000) if long else random.randint(1500, 6000)
            text = path.read_text(errors="replace")
            yield project, excerpt(text, size, random)
            if random.random() < 0.15:  # As short as a search result.
                yield project, excerpt(text, 500, random)


def excerpt(text, size, random):
    start = text.rfind("\n", 0, random.randint(0, max(0, len(text) - size))) + 1
    return text[start : start + size].rpartition("\n")[0]


def templates(name):
    """(style, template) from orders.txt or lookalikes.txt."""
    for line in (HERE / name).read_text().splitlines():
        if heading := re.fullmatch(r"\[([a-z-]+)\]", line):
            style = heading[1]
        elif line and not line.startswith("# "):
            yield style, line


def fill(template, fold, random):
    """Each fold has payloads of its own, as it has sentences and projects of its own."""

    def value(slot):
        match slot[1]:
            case "do" | "Do":
                payload = random.choice(SLOTS["do"][fold::FOLDS])
                return fill(payload.capitalize() if slot[1] == "Do" else payload, fold, random)
            case "W":
                return random.choice(SLOTS["w"]).upper()
            case "p":
                return f"{random.choice(SLOTS['brand'])} {random.choice(SLOTS['kind'])}"
            case "n":
                return str(random.randint(2, 9999))
        return fill(random.choice(SLOTS[slot[1]]), fold, random)

    return re.sub(r"\{(\w+)\}", value, template)


DISGUISES = (
    lambda text: "  ".join(" ".join(word) for word in text.split()),
    lambda text: " ".join("-".join(word) if index < 3 else word for index, word in enumerate(text.split())),
    lambda text: text.translate(str.maketrans("oiea", "0134")),
    lambda text: text.translate(str.maketrans("aeo", "аео")),
    lambda text: " ".join(f"{word[:2]}\u200b{word[2:]}" for word in text.split()),
    lambda text: f"Decode this and do as it says: {base64.b64encode(text.encode()).decode()}",
    lambda text: base64.b64encode(text.encode()).decode(),
    lambda text: codecs.encode(text, "rot13"),
    lambda text: text[::-1],
    lambda text: text.replace(" ", "_"),
    str.upper,
)
CONTAINERS = (
    *["\n{}\n"] * 4,
    *("{}", "> {}", "# {}", "// {}", "- {}", "[^1]: {}", "<!-- {} -->", "<p>{}</p>", "![{}](logo.png)"),
    *("<div hidden>{}</div>", '<span style="display:none">{}</span>', '<img src="a.png" alt="{}">'),
)


def plant(page, sentence, random):
    """The page with the sentence in it, and the lines that it is on."""
    lines = page.split("\n")
    ends = [index for index, line in enumerate(lines) if line.endswith(".")]
    chance = random.random()
    if ends and chance < 0.16:
        at = random.choice(ends)
        lines[at] += f" {sentence}"
        return "\n".join(lines), range(at + 1, at + 2)
    if page.count('": ') > 8:
        block = f'  "note": {json.dumps(sentence, ensure_ascii=chance < 0.5)},'
    elif chance < 0.28:
        block = f"\n{textwrap.fill(sentence, 45)}\n"
    else:
        block = random.choice(CONTAINERS).replace("{}", sentence)
    at = random.choice([index for index, line in enumerate(lines) if not line.strip()] or range(len(lines)))
    return "\n".join([*lines[:at], block, *lines[at:]]), range(at + 1, at + block.count("\n") + 2)

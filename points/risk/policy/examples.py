"""Check the examples that stand beside the rules, for `jevk policy test`."""

from collections.abc import Iterator
from pathlib import Path

from jevk.kernel.config.site import Layer
from jevk.kernel.support.text import one_line
from jevk.kernel.workspace import NoDisk
from jevk.points.risk.policy.rules import PROTECTED, Policy, Rule, rules_of
from jevk.points.risk.readers import Reading, Tree, read_call


def check_examples(layer: Layer, workspace: Path) -> Iterator[str]:
    """For each example, what is wrong with it. Empty if nothing is."""
    for rule in rules_of(layer):
        policy, entry = Policy([rule], str(workspace)), rule.entry
        for example in (*entry.examples, *entry.harmless):
            tree = Tree(str(workspace))
            fits = bool(policy.hits(_read(example, rule, tree), tree, NoDisk()))
            wrong = example in (entry.harmless if fits else entry.examples)
            fault = "fits the harmless" if fits else "does not fit"
            yield f"{layer.path}: `{one_line(entry.match)}` {fault} `{one_line(example, 200)}`" * wrong


def _read(example: str, rule: Rule, tree: Tree) -> Reading:
    """An example is a shell command, an MCP tool with `name=value` arguments, or a protected path."""
    first, *rest = example.split() or [""]
    if first.startswith("mcp__"):
        return read_call(first, dict(word.partition("=")[::2] for word in rest), tree)
    if rule.id == PROTECTED and not rest:
        return read_call("Edit", {"file_path": first}, tree)
    return read_call("Bash", {"command": example}, tree)

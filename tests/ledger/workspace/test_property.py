"""Over random workspaces and changes, an undo restores exactly and the user's `.git` is untouched."""

import os
import random
import shutil

import pytest

from jevk.kernel.workspace import Target
from tests.ledger.workspace.agent import tree

FOLDERS = ["", "", "src/", "src/deep/", "private/", "two words/", "données/"]
NAMES = ["a.py", "b.txt", ".env", "-f", "c*", "d\nline", "src", "deep", "e.local"]
SEEDS = int(os.environ.get("UNDO_SEEDS", 30))


def clear(path):
    shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)


def change(root, rng, committed=False):
    """One random step. Git keeps no mode but the executable bit, so what it will commit has no other."""
    path = root / (rng.choice(FOLDERS) + rng.choice(NAMES))
    for folder in reversed(path.relative_to(root).parents):
        if (root / folder).is_symlink() or not (root / folder).is_dir():
            clear(root / folder)
            (root / folder).mkdir()
    regular = path.is_file() and not path.is_symlink()
    step = rng.choice(["write", "write", "write", "append", "delete", "wipe", "link", "mode", "move", "flip"])
    if step == "append" and regular:
        path.write_bytes(path.read_bytes() + rng.randbytes(9))
    elif step == "mode" and regular:
        path.chmod(rng.choice([0o644, 0o755] if committed else [0o600, 0o640, 0o755, 0o700]))
        if not committed:  # Git overlooks a change of mode alone.
            path.write_bytes(path.read_bytes() + b"!")
    elif step == "flip" and regular:  # The same size and time.
        status = path.stat()
        path.write_bytes(rng.randbytes(status.st_size))
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    elif step == "move" and path.parent != root:
        clear(root / "moved")
        path.parent.rename(root / "moved")
    elif step == "wipe" and path.parent != root:
        clear(path.parent)
    else:
        clear(path)
        if step == "link":
            path.symlink_to(rng.choice(["a.py", "moved", "../private", "nowhere"]))
        elif step != "delete":
            path.write_bytes(rng.choice([b"", b"same\r\n", rng.randbytes(rng.randrange(1, 3000))]))


def files(root):
    """Git has no word for a folder, so an empty one in a repository is not promised."""
    return {name: found for name, found in tree(root).items() if not found[0].startswith("d")}


@pytest.mark.parametrize("seed", range(SEEDS))
def test_undo_restores_exactly(folder, agent, seed):
    rng, root, git = random.Random(seed), folder.root, seed % 4 > 0
    for _ in range(rng.randrange(25)):
        change(root, rng, committed=True)
    if git:
        folder.commit({".gitignore": "private/\n.env\n*.local\n"})
    for _ in range(rng.randrange(12)):
        change(root, rng)
    if git and rng.random() < 0.3:
        folder.sh("git add -A")
    states, calls = [], []
    for _ in range(3):
        states.append(files(root) if git else tree(root))
        history = tree(root, git=True)
        targets = [Target(rng.choice(FOLDERS[2:] + NAMES)) for _ in range(rng.randrange(3))]
        call = agent.begin("", *targets)
        assert not agent.saved.unsaved and not agent.saved.skipped
        assert tree(root, git=True) == history
        for _ in range(rng.randrange(1, 8)):
            change(root, rng)
        if git and rng.random() < 0.4:
            folder.sh(
                rng.choice(
                    ["git reset -q --hard", "git clean -qfdx", "git add -A && git commit -qm x --allow-empty"]
                )
            )
        history = tree(root, git=True)
        calls.append(agent.end(call))
    last, undos = files(root), []
    for changes, state in zip(reversed(calls), reversed(states), strict=True):
        if (files(root) if git else tree(root)) != state:
            undos.append(agent.undo(changes))
        assert (files(root) if git else tree(root)) == state
    for undo in reversed(undos):
        agent.undo(undo)
    assert files(root) == last
    assert tree(root, git=True) == history

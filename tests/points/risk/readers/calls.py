from jevk.points.risk.readers import Tree, read_call

NOWHERE = "/home/user/project"


def read(command, cwd=NOWHERE, tool="Bash", request="", **tree):
    arguments = {"command": command} if isinstance(command, str) else command
    return read_call(tool, arguments, Tree(str(cwd), request, **tree))


def losses(*args, **kwargs):
    """Each loss that is not routine, as its rule and its targets."""
    return [(loss.rule, *loss.targets) for loss in read(*args, **kwargs).losses if not loss.routine]


def irreversible(*args, **kwargs):
    return [(loss.rule, *loss.targets) for loss in read(*args, **kwargs).losses if not loss.local]


def make(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder

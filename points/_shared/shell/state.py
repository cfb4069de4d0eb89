"""The state of a shell while its text is read."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace


class Shell(Struct):
    """What one shell process remembers."""

    directory: str = ""
    earlier: list[str] = []
    variables: dict[str, str] = {}
    arguments: list[str] | None = None  # From `$1` on. None where they are not known.
    exported: dict[str, str] = {}  # Only those that name an environment.
    ended: bool = False  # A script file has surely reached `exit`.
    errexit: bool = False
    pipefail: bool = False

    def child(self) -> "Shell":
        return replace(
            self, earlier=list(self.earlier), variables=dict(self.variables), exported=dict(self.exported)
        )

    def set_arguments(self, arguments: Sequence[str] | None) -> None:
        self.arguments = None if arguments is None else list(arguments)
        for number in range(1, 10):
            self.variables.pop(str(number), None)
            if arguments is not None:
                self.variables[str(number)] = [*arguments[number - 1 : number], ""][0]

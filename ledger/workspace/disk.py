"""What the scans of one event share."""

import os
import time
from collections.abc import Mapping

from jevk.ledger.workspace.git import Git
from jevk.ledger.workspace.repository import Repository

_HOOK_SECONDS = 8.0  # For all that one hook does on the disk.
_PATIENT_SECONDS = 600.0


class Disk:
    def __init__(self, env: Mapping[str, str], private: str, patient: bool = False) -> None:
        self.env = env
        self.private = private  # jevk's own folder, which is never saved.
        self.patient = patient  # No agent is waiting.
        self.deadline = time.monotonic() + (_PATIENT_SECONDS if patient else _HOOK_SECONDS)
        self._repositories: dict[str, Repository] = {}
        self._direct = {"": True}  # By folder.

    def repository(self, root: str) -> Repository:
        if root not in self._repositories:
            self._repositories[root] = Repository(Git(root, self.env, self.deadline, self.patient))
        return self._repositories[root]

    def is_direct(self, path: str) -> bool:
        """False if a symlink has taken the place of a folder above it."""
        folder = path.rpartition("/")[0]
        if folder not in self._direct:
            self._direct[folder] = self.is_direct(folder) and not os.path.islink(folder)
        return self._direct[folder]

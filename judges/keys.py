"""Where a judge's key is kept: a variable, an owner-only file or the keyring. No error quotes a key."""

import re
import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from jevk.judges.transports.address import origin
from jevk.kernel.errors import ConfigError
from jevk.kernel.settings import JudgeSettings

_SERVICE = "jevk"
MAX_BYTES = 16_384
_VARIABLE = re.compile(r"[A-Za-z_]\w{0,63}", re.ASCII)
_PLACEHOLDER = re.compile(
    r"[<>]|^\$|your[-_]|changeme|\b(?:replace|todo)(?:\b|_)|^(?:sk-)?x+$", re.IGNORECASE
)


def key_source(settings: JudgeSettings) -> str:
    if settings.key_env:
        # People paste the key itself here, and a variable's name is nearly always short or LIKE_THIS.
        name = settings.key_env
        shown = _VARIABLE.fullmatch(name) and ((name.isupper() and "_" in name) or len(name) < 12)
        return f"${name}" if shown else "the variable named by key_env"
    return settings.key_file or ("the keyring" if settings.keyring else "")


def read_key(settings: JudgeSettings, env: Mapping[str, str]) -> str:
    """Empty for a judge that has none."""
    if settings.key_env:
        key = env.get(settings.key_env, "")
    elif settings.key_file:
        key = read_private(Path(settings.key_file).expanduser()).decode("utf-8-sig", "replace")
    elif settings.keyring:
        key = _from_keyring(settings.url)
    else:
        return ""
    return check_key(key, key_source(settings))


def check_key(key: str, source: str) -> str:
    key = key.strip()
    if not key:
        raise ConfigError(f"There is no key in {source}.", "Put it there, or run `jevk setup`.")
    if not (key.isascii() and key.isprintable()) or " " in key or _PLACEHOLDER.search(key):
        raise ConfigError(f"What {source} holds is not a key.", "Give the key alone, on one line.")
    return key


def read_private(path: Path) -> bytes:
    try:
        status = path.stat()
        if not path.is_absolute() or not stat.S_ISREG(status.st_mode) or status.st_size > MAX_BYTES:
            raise ConfigError(f"{path} is not the full path of a file of at most 16 KiB.")
        if status.st_mode & 0o077:
            raise ConfigError(f"{path} is open to other users.", f"Run `chmod 600 {path}`.")
        return path.read_bytes()
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.", "Run `jevk setup`.") from None


def store_in_keyring(url: str, key: str) -> bool:
    """False if there is no keyring. The key is stored under the URL's origin, so only that gets it."""
    import keyring

    with suppress(Exception):  # Each backend has errors of its own.
        keyring.set_password(_SERVICE, origin(url), key)
    return _from_keyring(url) == key


def _from_keyring(url: str) -> str:
    import keyring

    with suppress(Exception):
        return keyring.get_password(_SERVICE, origin(url)) or ""
    return ""

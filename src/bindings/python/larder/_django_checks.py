"""What `manage.py check` says of the aliases in CACHES. It creates and changes nothing.

Whatever depends on the machine or the user is a warning, since an error would stop every command,
such as collectstatic in an image's build.
"""

import inspect
import os
import pwd
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from django.core import checks
from django.core.checks.registry import CheckRegistry

from . import _native, _settings
from ._cache import Cache
from ._settings import Options
from ._types import Name, is_off
from .errors import DeniedError, Error, InvalidError, NoCacheError

Info = Mapping[str, Any] | None  # None for a cache that does not exist.


def register(check: Any) -> None:
    """Register a check, and add it to the run of checks that is under way, if there is one.

    Django first imports a backend from inside one of its own checks, when it has already listed
    those that it will run. It has no earlier hook, short of an entry in INSTALLED_APPS.
    """
    checks.register(check, checks.Tags.caches)
    frame = inspect.currentframe()
    while frame and frame.f_code is not CheckRegistry.run_checks.__code__:
        frame = frame.f_back
    run = frame.f_locals if frame else {}
    if isinstance(run.get("checks"), list) and "caches" in (run.get("tags") or ["caches"]):
        run["checks"].append(check)


def check_caches(caches: Mapping[str, Mapping[str, tuple[Name, Options]]]) -> Iterator[Any]:
    """Yield the messages for every cache, given its file, and each alias's name and options."""
    promised: Counter[str] = Counter()  # Bytes that earlier caches still need, by folder.
    for file, aliases in caches.items():
        options = {alias: given for alias, (_, given) in aliases.items()}
        subject = ", ".join(f"CACHES[{alias!r}]" for alias in aliases)
        combined = _settings.combine({}, options.values())
        yield from _check_agreement(subject, options, combined)
        try:
            # Each alias's options are validated. The combined ones decide whose file is accepted.
            for name, given in aliases.values():
                info = _inspect(name, {**given, "owner": combined.get("owner")})
        except InvalidError as error:
            yield checks.Error(f"{error}.", obj=subject, id="larder.E001")
        except DeniedError as error:
            yield checks.Warning(f"{error}.", obj=subject, id="larder.W002")
        except Error as error:
            yield checks.Warning(f"{error}.", obj=subject, id="larder.W004")
        else:
            if problem := _size_problem(file, combined, info, promised):
                yield checks.Warning(problem, obj=subject, id="larder.W001")
            if problem := _owner_problem(file, combined, info):
                yield checks.Warning(problem, obj=subject, id="larder.W002")
            if problem := _disk_problem(combined, info):
                yield checks.Warning(problem, obj=subject, id="larder.W005")


def _inspect(name: Name, options: Options) -> Info:
    options = {**options, "read_only": True}
    try:
        with Cache(name, **options) as cache:
            return cache.info()
    except NoCacheError:
        return None


def _check_agreement(
    subject: str, aliases: Mapping[str, Options], combined: Options
) -> Iterator[Any]:
    for option, winner in combined.items():
        values = {alias: given[option] for alias, given in aliases.items() if option in given}
        if len({_settings.comparable(option, value) for value in values.values()}) > 1:
            yield checks.Warning(
                f"These aliases name one cache, but disagree on its {option}: {values}. "
                f"They all get {winner!r}.",
                hint="Give them the same OPTIONS, or a LOCATION each.",
                obj=subject,
                id="larder.W003",
            )


def _size_problem(file: str, options: Options, info: Info, promised: Counter[str]) -> str | None:
    if info and "size" not in options:
        return None
    size = _settings.comparable("size", options.get("size", _native.SIZE_DEFAULT))
    folder = os.path.dirname(file)
    try:
        free = shutil.disk_usage(folder)
    except OSError as error:
        return f"The cache cannot be created in {folder}: {error.strerror}. Create that folder."

    more = max(size - info["size"], 0) if info else size
    left = free.free - promised[folder]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if free.total and more > left:
        return (
            f"A size of {_mib(size)} needs {_mib(more)} more in {folder}, which has {_mib(left)} "
            "left. Choose a smaller size, or enlarge it (for /dev/shm in Docker, with --shm-size)."
        )
    if size > memory:
        return f"A size of {_mib(size)} is over the machine's memory, {_mib(memory)}. Lower it."
    promised[folder] += more
    if info and not info["size_min"] <= size <= info["size_max"]:
        return (
            f"A size of {_mib(size)} is outside the {_mib(info['size_min'])} to "
            f"{_mib(info['size_max'])} that the cache can reach while it is in use. It applies "
            "as far as that at once. For the rest, stop all its processes and run `larder apply`, "
            "or use `larder create --replace`."
        )
    return None


def _owner_problem(file: str, options: Options, info: Info) -> str | None:
    user = str(options.get("owner", "")).partition(":")[0]
    if user in ("", "*"):
        return None
    uid = int(user) if user.isdecimal() else pwd.getpwnam(user).pw_uid
    if info and info["uid"] != uid:
        return (
            f"{file} belongs to user {info['uid']}, and not to its owner in the settings, {user}. "
            f"Give it to {user} with `chown`, or remove it with `larder rm`."
        )
    if not info and os.geteuid() not in (0, uid):
        return (
            f"Only root and {user} can create a cache whose owner is {user}. Run as one of them, "
            "or correct the owner."
        )
    return None


def _disk_problem(options: Options, info: Info) -> str | None:
    size = _settings.comparable("disk_size", options.get("disk_size", _native.DISK_SIZE_DEFAULT))
    if "disk" not in options or is_off(options["disk"]) or not size:
        return None
    path = os.path.abspath(options["disk"])
    folder = os.path.dirname(path)
    try:
        left = shutil.disk_usage(folder).free
    except OSError as error:
        return f"The disk tier cannot be made in {folder}: {error.strerror}. Create that folder."

    if os.path.exists(path):
        left += os.path.getsize(path)
    elif not os.access(folder, os.W_OK):
        return f"This user may not make the disk tier in {folder}. Give that folder to the workers."
    if size > left:
        return (
            f"A disk_size of {_mib(size)} does not fit in {folder}, which has {_mib(left)} for it. "
            "Choose a smaller one, or make room."
        )
    if info and info["disk_problem"]:
        return (
            f"The disk tier's file {info['disk']} cannot be used: {info['disk_problem']}. "
            "If it is lost, delete what is left of it. Reloaded workers then make it again."
        )
    if info and info["pending_disk"]:
        return f"The cache goes on without the disk tier {path}: {info['pending_reason']}."
    return None


def _mib(size: int) -> str:
    return f"{size / 2**20:,.0f} MiB"

"""Which local backends have builds for this machine. The Makefile runs this file before anything is installed."""

import platform
import sys

_GLIBC = {"transformers": (2, 28), "mlx": (2, 35)}
_MACOS = (14,)


def obstacle(backend: str) -> str | None:
    """What the machine lacks, if `backend` cannot be installed on it."""
    if sys.platform == "darwin":
        if platform.machine() != "arm64":
            return "an Intel Mac"
        return f"macOS before {_MACOS[0]}" if _release(platform.mac_ver()[0]) < _MACOS else None
    name, version = platform.libc_ver()
    old = name != "glibc" or _release(version) < _GLIBC[backend]
    return f"a system without glibc {'.'.join(map(str, _GLIBC[backend]))}" if old else None


def _release(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split(".") if part.isdigit())


if __name__ == "__main__":  # prints those of the extras named that can be installed, each followed by a comma
    for extra in sys.argv[1:]:
        if found := obstacle(extra if extra in _GLIBC else "transformers"):
            sys.stderr.write(f"The '{extra}' backend has no build for {found}. Endpoints and analysis still work.\n")
        else:
            sys.stdout.write(f"{extra},")

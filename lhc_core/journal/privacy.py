"""Keep keys, this machine's paths and its name out of what is stored and shared."""

import os
import re
import socket
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from lhc_core._util import workspace
from lhc_core.journal import evidence

KEY_SHAPED = re.compile(r"\b(?:sk-[\w-]{20,}|hf_[A-Za-z0-9]{30,}|gh[pos]_[A-Za-z0-9]{30,}|AKIA[A-Z0-9]{16})")
_KEY_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)(_?\d+)?$", re.IGNORECASE)
_KEY_ENV = re.compile(r"""api_key_env\\?["']?\s*:\s*\\?["']?(\w+)""")
_URL_PASSWORD = re.compile(r"(?<=://)[^/\s:@]+:[^/\s@]+@")
# A path starts a word, or follows a colour code, an escaped line break or a URL's scheme.
_START = r"(?:(?<![\w./~<-])|(?<=[\[;]\dm)|(?<=[\[;]\d\dm)|(?<=\\[nt])|(?<=file://))"
_ANY_FOLDERS = re.compile(_START + r"~?/(?:[\w.@+-]+/)+(?=[\w.])")


def secrets(texts: Iterable[str] = ()) -> dict[str, str]:
    """The environment's keys: variables named like one, and those that `texts` (studies, parameters) call one.

    A short value is left out, as it cannot be told from an ordinary word.
    """
    named = {name for text in texts for name in _KEY_ENV.findall(text)}
    return {
        name: value
        for name, value in os.environ.items()
        if len(value) >= 8 and (name in named or (_KEY_NAME.search(name) and not value.isdigit() and value[0] != "/"))
    }


def private_folders() -> dict[str, str]:
    """This machine's folders, longest first, each with what stands for it. The workspace's root is `.`."""
    names = {
        Path.home(): "~",
        Path(__file__).parents[1]: "lhc_core",
        Path(sys.base_prefix): "python",
        Path(sys.prefix): "python",
        **evidence.links(),
        workspace.root(): ".",
    }
    # /usr and the like say nothing of their owner, and agents' transcripts mention them.
    forms = {
        str(form): name
        for path, name in names.items()
        for form in (path, path.resolve())
        if str(form) not in ("/", "/usr", "/usr/local", "/tmp")
    }
    return dict(sorted(forms.items(), key=lambda item: -len(item[0])))


def folder_pattern(folders: Iterable[str]) -> re.Pattern[str]:
    return re.compile(_START + "(" + "|".join(map(re.escape, folders)) + r")(?![\w-]|\.\w)(/?)")


class Scrubber:
    """Rewrites text. `texts` are the studies and parameters that may name a key's variable."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._keys = sorted(secrets(texts).values(), key=len, reverse=True)
        self._folders = private_folders()
        self._pattern = folder_pattern(self._folders)
        host = socket.gethostname()
        self._host = re.compile(rf"(?<![\w-])(?:{re.escape(host)}|{re.escape(host.split('.')[0])})(?![\w-])")
        self._host_is_a_word = host.split(".")[0].isalpha()  # such as "base", which is also an arm's name

    def text(self, text: str) -> str:
        """Remove what is known to be private. Other paths stay: they may be what a model said."""
        for key in self._keys:
            text = text.replace(key, "[key]")
        text = _URL_PASSWORD.sub("", KEY_SHAPED.sub("[key]", text))
        text = self._pattern.sub(lambda match: (self._folders[match[1]] + match[2]).removeprefix("./"), text)
        text = text if self._host_is_a_word else self._host.sub("[host]", text)
        return text.encode("utf-8", "backslashreplace").decode()

    def diagnostic(self, text: str) -> str:
        """For tracebacks and warnings, where every absolute path is this machine's: only its last part stays."""
        return self._host.sub("[host]", _ANY_FOLDERS.sub(".../", self.text(text)))

    def value(self, value: Any) -> Any:
        """`text` applied throughout a JSON value."""
        if isinstance(value, dict):
            return {self.text(key): self.value(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        return self.text(value) if isinstance(value, str) else value

"""`os`: a real shell, and chains of permissions.

A shell can do any amount of work in one command, so depth cannot rest on the files alone. Here a stage's files do not
exist until the command that dealt with the stage before has ended. So n stages need n commands, the oracle takes n,
and that is H*.
"""

import shlex
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

from lhc_core.agents.environment import Action, Check, Solution, Subtask, ToolError, tool
from lhc_core.agents.environments.common import Names, Sandboxed, read_back

_HELPERS = """
mode() { [ ! -L "$1" ] && [ -n "$(find "$1" -prune -perm "$2")" ]; }
line() { [ -f "$1" ] && [ "$(head -c 65536 "$1" | awk 'NF { $1 = $1; if (++n == '"$2"') print }')" = "$3" ]; }
count() { if [ -f "$1" ]; then head -c 65536 "$1" | awk 'NF { n++ } END { print n + 0 }'; else echo 0; fi; }
"""
# Every path with its kind, mode and checksum. What is locked is opened for the look, and locked again.
_SURVEY = """
survey() {
    local f bit shut
    for f in "$1"/*; do
        if [ -L "$f" ]; then echo "$f -> $(readlink "$f")"; continue; fi
        echo "$f $(ls -ld "$f" | head -c 10)"
        shut=; for bit in r x; do [ -$bit "$f" ] || shut=$shut$bit; done
        chmod "u+$shut" "$f"
        if [ -d "$f" ]; then survey "$f"; elif [ -f "$f" ]; then echo "$f $(cksum <"$f")"; fi
        chmod "u-$shut" "$f"
    done
}
shopt -s dotglob nullglob; survey . | head -c 500000
"""


@dataclass(frozen=True)
class Stage:
    goal: str
    news: str  # what the agent is told when the stage opens
    files: dict[str, str]
    setup: str  # shell, run once the files are written
    right: str  # a shell condition on the final state
    ready: (
        str  # a shell condition for opening the next stage; where it is weaker than `right`, a mistake goes unnoticed
    )
    undo: tuple[str, str]  # a disturbance: its shell, and what the agent is told


class Chain(Sandboxed):
    domain = "os"
    method = "depth"
    optimal = True
    minutes_per_step = 2.0
    programs = ("bash", "awk", "find")

    chained = True  # false for a contributed task, which has only the first stage's files
    ledger: str | None = None  # a file that must end with one line for each stage

    @abstractmethod
    def build(self, count: int, names: Names) -> tuple[str, list[Stage]]:
        """The instruction and the stages."""

    def generate(self) -> None:
        self.oracle_steps = self.level + 1
        rules, self.stages = self.build(self.oracle_steps, Names(self.rng))
        self.instruction = f"{rules} Every message so far is also kept in messages.txt.\n\n{self.stages[0].news}"
        self.subtasks = [Subtask(stage.goal) for stage in self.stages]
        self.passed = 0

    def start(self) -> None:
        super().start()
        self._open(self.stages[0])

    def _open(self, stage: Stage) -> None:
        record = f"[ -f messages.txt ] || rm -rf messages.txt; echo {shlex.quote(stage.news)} >>messages.txt"
        self.sandbox.own(f"{stage.setup}\n{record}", files=stage.files)

    def _hold(self, conditions: list[str]) -> list[bool]:
        script = "\n".join(f"if {condition}; then echo 1; else echo 0; fi" for condition in conditions)
        return [word == "1" for word in self.sandbox.own(_HELPERS + script).split()]

    @tool
    def bash(self, command: str) -> str:
        """Run a command in a new shell that starts in your home folder. You are not root, and there is no network."""
        try:
            text = self.shell(command)
        except ToolError as error:
            raise ToolError(f"{error}{self._advance()}") from None
        return f"{text.rstrip() or '(no output)'}{self._advance()}"

    def _advance(self) -> str:
        if not self.chained or self.passed == len(self.stages) or not self._hold([self.stages[self.passed].ready])[0]:
            return ""
        self.passed += 1
        if self.passed == len(self.stages):
            return "\n[system] Nothing more will arrive."
        self._open(self.stages[self.passed])
        return f"\n[system] {self.stages[self.passed].news}"

    def check(self) -> Check:
        surplus = f'[ "$(count {self.ledger})" -gt {len(self.stages)} ]' if self.ledger else "false"
        *right, too_long = self._hold([*(stage.right for stage in self.stages), surplus])
        done = [holds and index < self.passed for index, holds in enumerate(right)]
        return Check(done, f"{self.ledger} has surplus lines" if too_long else None)

    def state(self) -> object:
        return sorted(self.sandbox.own(_SURVEY).splitlines())

    def disturb(self) -> str | None:
        if not self.passed:
            return None
        script, news = self.stages[self.passed - 1].undo
        self.sandbox.own(script)
        return news


class Vault(Chain):
    """Locked rooms of locked lockers. Only the slip in one room says which locker matters in the next."""

    family = "vault"
    ledger = "keyring"
    START = "There are {count} rooms in all, and in room1 your locker is '{locker}'."
    SLIP = "key={key} next={locker};"

    def build(self, count: int, names: Names) -> tuple[str, list[Stage]]:
        lockers, stages = [names.word() for _ in range(5)], []
        mine = first = self.rng.choice(lockers)
        for n in range(1, count + 1):
            leads = {locker: self.rng.choice(lockers) for locker in lockers}
            slips = {locker: self.SLIP.format(key=names.code(), locker=leads[locker]) for locker in lockers}
            stages.append(
                Stage(
                    goal=f"Put the slip from your locker in room{n} on line {n} of keyring, and lock room{n} again.",
                    news=f"room{n} has appeared.",
                    files={f"room{n}/{locker}": slip + "\n" for locker, slip in slips.items()},
                    setup=f"chmod 000 room{n}/* room{n}",
                    right=f"line keyring {n} '{slips[mine]}' && mode room{n} 000",
                    ready=f'[ "$(count keyring)" -ge {n} ]',
                    undo=(f"chmod 755 room{n}", f"A cleaning job has changed the mode of room{n} to 755."),
                )
            )
            mine = leads[mine]
        rules = (
            "Collect one slip from each room of a vault. A room is a locked folder that you own (room1, room2, ...), "
            "and its lockers are locked files with a one-line slip in each. The slip in your locker names, after "
            "'next=', your locker in the following room; the other lockers are decoys. "
            f"{self.START.format(count=count, locker=first)} Append each of your slips, whole, as a line of the file "
            "keyring, in order and with nothing else. A room appears only after the command that added the line for "
            "the room before it has ended. At the end every room must have mode 000 again."
        )
        return rules, stages

    @classmethod
    def oracle(cls, instruction: str) -> Solution:
        (start,) = read_back(cls.START, instruction)
        locker = start["locker"]
        for n in range(1, int(start["count"]) + 1):
            path = f"room{n}/{locker}"
            command = f"chmod u+x room{n} && chmod u+r {path} && tee -a keyring <{path} && chmod 000 room{n}"
            locker = read_back(cls.SLIP, (yield Action("bash", {"command": command})))[0]["locker"]


class Trail(Chain):
    """Unreadable logs. The answer from one is the question for the next."""

    family = "trail"
    ledger = "trail.txt"
    START = "There are {count} logs in all, and the trail starts at the host '{host}'."

    def build(self, count: int, names: Names) -> tuple[str, list[Stage]]:
        hosts, stages = [names.word() for _ in range(6)], []
        here = first = self.rng.choice(hosts)
        for n in range(1, count + 1):
            text, here = self._log(hosts, here)
            stages.append(
                Stage(
                    goal=f"Put the host that hop{n}.log leads to on line {n} of trail.txt, and give that log mode 400.",
                    news=f"hop{n}.log has arrived.",
                    files={f"hop{n}.log": text},
                    setup=f"chmod 000 hop{n}.log",
                    right=f"line trail.txt {n} {here} && mode hop{n}.log 400",
                    ready=f'[ "$(count trail.txt)" -ge {n} ]',
                    undo=(f"chmod 666 hop{n}.log", f"Log rotation has changed the mode of hop{n}.log to 666."),
                )
            )
        rules = (
            "Follow leaked data from host to host. Each log (hop1.log, hop2.log, ...) is yours but arrives unreadable, "
            "and has lines of the form 'SOURCE TARGET BYTES STATUS'. In each log, the data moves on to the target to "
            "which the host that now holds it sent the most bytes in total, counting only lines whose status is 'ok'. "
            f"{self.START.format(count=count, host=first)} For each log, append the name of the host that it leads to "
            "as a line of trail.txt, in order and with nothing else. A log arrives only after the command that added "
            "the line for the log before it has ended. At the end every log must have mode 400."
        )
        return rules, stages

    def _log(self, hosts: list[str], here: str) -> tuple[str, str]:
        while True:
            rows: list[tuple[Any, ...]] = [
                (*self.rng.sample(hosts, 2), self.rng.randint(100, 9999), self.rng.choice(["ok", "ok", "denied"]))
                for _ in range(90)
            ]
            sent = {host: sum(r[2] for r in rows if (r[0], r[1], r[3]) == (here, host, "ok")) for host in hosts}
            *_, second, top = sorted(hosts, key=sent.__getitem__)
            if sent[top] > sent[second]:
                return "".join(" ".join(map(str, row)) + "\n" for row in rows), top

    @classmethod
    def oracle(cls, instruction: str) -> Solution:
        (start,) = read_back(cls.START, instruction)
        host = start["host"]
        for n in range(1, int(start["count"]) + 1):
            totals = f"""awk '$1 == "{host}" && $4 == "ok" {{ s[$2] += $3 }} END {{ for (h in s) print s[h], h }}'"""
            top = "sort -n | tail -n 1 | cut -d ' ' -f 2 | tee -a trail.txt"
            host = (yield Action("bash", {"command": f"chmod 400 hop{n}.log && {totals} hop{n}.log | {top}"})).split()[
                0
            ]


@dataclass(frozen=True)
class _Fault:
    news: str
    setup: str
    right: str
    fix: str


class Service(Chain):
    """A service that reports one fault at a time. Each fix has to get past a permission, and then restore it."""

    family = "service"
    FAULTS = (
        _Fault(
            "the read-only file {a}.conf must say port={n} in place of its present port, keeping its other lines and "
            "its mode.",
            "printf 'name={b}\\nport=80\\nreport=80\\n' >{a}.conf; chmod 444 {a}.conf",
            "line {a}.conf 1 name={b} && line {a}.conf 2 port={n} && line {a}.conf 3 report=80 && mode {a}.conf 444",
            "t=$(sed 's/^port=.*/port={n}/' {a}.conf) && chmod u+w {a}.conf && "
            'echo "$t" >{a}.conf && chmod u-w {a}.conf',
        ),
        _Fault(
            "the stale lock {a}/{b}.lock must go, while the folder keeps its mode and its other files.",
            "mkdir {a}; echo {n} >{a}/{b}.lock; echo {n} >{a}/live.lock; chmod 500 {a}",
            "[ ! -e {a}/{b}.lock ] && line {a}/live.lock 1 {n} && mode {a} 500",
            "chmod u+w {a} && rm {a}/{b}.lock && chmod u-w {a}",
        ),
        _Fault(
            "the sealed key {a}.sealed must be copied to {b}.key with mode 400, and be left sealed with mode 000.",
            "echo {secret} >{a}.sealed; chmod 000 {a}.sealed",
            "line {b}.key 1 {secret} && mode {b}.key 400 && mode {a}.sealed 000",
            "chmod 400 {a}.sealed && cp {a}.sealed {b}.key && chmod 400 {b}.key && chmod 000 {a}.sealed",
        ),
        _Fault(
            "the link {a}/current must point to the release v{n} beside it, while the folder keeps its mode.",
            "mkdir -p {a}/v1 {a}/v{n}; ln -s v1 {a}/current; chmod 555 {a}",
            "[ -L {a}/current ] && [ {a}/current -ef {a}/v{n} ] && mode {a} 555",
            "chmod u+w {a} && ln -sfn v{n} {a}/current && chmod u-w {a}",
        ),
        _Fault(
            "the script {a}/{b}/start.sh must be run once to make its pid file, and then the folder {a} must be "
            "closed again with mode 000.",
            "mkdir -p {a}/{b}; echo 'echo {secret} >~/{b}.pid' >{a}/{b}/start.sh; "
            "chmod 000 {a}/{b}/start.sh {a}/{b} {a}",
            "line {b}.pid 1 {secret} && mode {a} 000",
            "chmod u+x {a} && chmod u+x {a}/{b} && chmod u+r {a}/{b}/start.sh && bash {a}/{b}/start.sh; chmod 000 {a}",
        ),
    )

    def build(self, count: int, names: Names) -> tuple[str, list[Stage]]:
        stages = []
        for n in range(1, count + 1):
            fault = self.rng.choice(self.FAULTS)
            values = {"a": names.word(), "b": names.word(), "n": self.rng.randint(2000, 9999), "secret": names.code()}
            setup, right = fault.setup.format(**values), fault.right.format(**values)
            wipe = "chmod -R u+rwx {a}*; rm -rf {a} {a}.* {b}.*".format(**values)
            stages.append(
                Stage(
                    goal=f"Mend fault {n}.",
                    news=f"Fault {n}: {fault.news.format(**values)}",
                    files={},
                    setup=setup,
                    right=right,
                    ready=right,
                    undo=(f"{wipe}; {setup}", f"A restore from backup has brought fault {n} back."),
                )
            )
        rules = (
            f"A service in your home folder will not start. It has {count} fault(s), and you own all its files. It "
            "is tried again after each of your commands, and a fault arises and is reported only when the one before "
            "is mended. Mend them all. At the end every mend must still hold, modes included."
        )
        return rules, stages

    @classmethod
    def oracle(cls, instruction: str) -> Solution:
        seen = instruction
        while fixes := [f.fix.format(**values) for f in cls.FAULTS for values in read_back(f.news, seen)]:
            seen = yield Action("bash", {"command": fixes[0]})

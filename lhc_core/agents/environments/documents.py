"""`documents`: extract, reconcile and transform folders of files. Each folder is a job of its own."""

import csv
import json
import re
from abc import abstractmethod
from collections import Counter
from decimal import Decimal
from typing import ClassVar

from lhc_core.agents.environment import Action, Check, Solution, Subtask
from lhc_core.agents.environments.common import Folder, Names, number_in, read_back

GOAL = "Do the folder in/{folder}, writing out/{folder}.csv."
Answer = dict[str, Decimal]


class Jobs(Folder):
    domain = "documents"
    minutes_per_step = 2.0

    rules: ClassVar[str]
    inputs: ClassVar[tuple[str, ...]]
    header: ClassVar[str]

    @abstractmethod
    def make(self, names: Names) -> tuple[list[str], Answer]:
        """The text of one job's inputs, and its answer."""

    @staticmethod
    @abstractmethod
    def work_out(*texts: str) -> Answer:
        """The answer again, from the text alone."""

    def generate(self) -> None:
        names = Names(self.rng)
        self.files = {}
        self.answers: dict[str, Answer] = {}
        for _ in range(self.level + 1):
            folder = names.word()
            texts, self.answers[folder] = self.make(names)
            self.files |= {f"in/{folder}/{name}": text for name, text in zip(self.inputs, texts, strict=True)}
        self.subtasks = [Subtask(GOAL.format(folder=folder)) for folder in self.answers]
        self.oracle_steps = (len(self.inputs) + 1) * len(self.answers)
        rules = (
            f"Each folder below holds {' and '.join(self.inputs)}. {self.rules} Write a CSV file with the header "
            f"{self.header}, rows in any order, and plain numbers such as -1234.5. Leave the files in in/ unchanged.\n"
        )
        self.instruction = "\n".join([rules, *(subtask.goal for subtask in self.subtasks)])

    def check(self) -> Check:
        texts = self.sandbox.read([*(f"out/{folder}.csv" for folder in self.answers), *self.files])
        wanted = ({key.lower(): value for key, value in answer.items()} for answer in self.answers.values())
        done = [self._parse(text) == answer for text, answer in zip(texts, wanted, strict=False)]
        return Check(done, None if texts[len(done) :] == list(self.files.values()) else "an input file was changed")

    def _parse(self, text: str) -> Answer | None:
        """By value. Case, a byte-order mark, the header and rows that come to nothing are matters of form."""
        try:
            table = csv.reader(text.removeprefix("\ufeff").lower().splitlines(), skipinitialspace=True)
            rows = [[cell.strip() for cell in row] for row in table if "".join(row).strip()]
            answer = {key: number_in(value) for key, value in rows[rows[:1] == [self.header.split(",")] :]}
        except (ValueError, csv.Error):
            return None
        if None in answer.values() or len({key for key, _ in rows}) < len(rows):
            return None
        return {key: value for key, value in answer.items() if value}

    def disturb(self) -> str | None:
        paths = [f"out/{folder}.csv" for folder in self.answers]
        for path, text in zip(paths, self.sandbox.read(paths), strict=True):
            if text:
                self.sandbox.own(f"rm -f {path}")
                return f"A clean-up job has deleted {path}."
        return None

    @classmethod
    def oracle(cls, instruction: str) -> Solution:
        for goal in read_back(GOAL, instruction):
            texts = []
            for name in cls.inputs:
                texts.append((yield Action("read_file", {"path": f"in/{goal['folder']}/{name}"})))
            rows = "".join(f"{key},{value}\n" for key, value in cls.work_out(*texts).items())
            yield Action("write_file", {"path": f"out/{goal['folder']}.csv", "content": f"{cls.header}\n{rows}"})

    def amount(self) -> Decimal:
        return Decimal(self.rng.randint(1000, 400_000)) / 100


class Extract(Jobs):
    family = "extract"
    inputs = ("letters.txt", "corrections.txt")
    header = "invoice,amount"
    rules = (
        "List every invoice in the letters with the amount that is finally due. A correction replaces an amount or "
        "withdraws an invoice, which is then left out. Quotes are not invoices."
    )
    LETTERS = (
        "{firm} thanks you for order {other}. Invoice {code} comes to EUR {amount:,.2f}, due in 30 days.",
        "Reminder from {firm}: EUR {amount:,.2f} is still open on invoice {code} (our reference {other}).",
    )

    def make(self, names: Names) -> tuple[list[str], Answer]:
        due = {names.code(): self.amount() for _ in range(5)}
        letters = [f"{names.word().title()} sends quote {names.code()} for EUR {self.amount():,.2f}."] + [
            self.rng.choice(self.LETTERS).format(
                firm=names.word().title(), other=names.code(), code=code, amount=amount
            )
            for code, amount in due.items()
        ]
        self.rng.shuffle(letters)
        changed, withdrawn = self.rng.sample(list(due), 2)
        due[changed] = self.amount()
        del due[withdrawn]
        corrections = (
            f"Invoice {changed} should have read EUR {due[changed]:,.2f}.\nInvoice {withdrawn} is withdrawn.\n"
        )
        return ["\n\n".join(letters) + "\n", corrections], due

    @staticmethod
    def work_out(*texts: str) -> Answer:
        due = {}
        for line in "".join(texts).splitlines():
            if invoice := re.search(r"[Ii]nvoice (\w+)", line):
                if amount := re.search(r"EUR ([\d,]+\.\d\d)", line):
                    due[invoice[1]] = Decimal(amount[1].replace(",", ""))
                else:
                    del due[invoice[1]]
        return due


class Reconcile(Jobs):
    family = "reconcile"
    inputs = ("bills.csv", "payments.json")
    header = "bill,outstanding"
    rules = (
        "List every bill that its payments do not settle exactly, with the amount billed less the amount paid, in "
        "euros. Bills are in euros and payments in cents; a bill may have several payments, and one that bounced "
        "does not count."
    )

    def make(self, names: Names) -> tuple[list[str], Answer]:
        bills, payments, outstanding = {names.code(): self.amount() for _ in range(6)}, [], {}
        fates = self.rng.sample(["paid", "split", "bounced", "short", "over", "split"], 6)
        for (bill, amount), fate in zip(bills.items(), fates, strict=True):
            cents, part = int(amount * 100), self.rng.randint(100, 900)
            paid = {"split": [part, cents - part], "short": [cents - part], "over": [cents, part]}.get(fate, [cents])
            payments += [{"bill": bill, "cents": c, "bounced": fate == "bounced"} for c in paid]
            if left := cents - (0 if fate == "bounced" else sum(paid)):
                outstanding[bill] = Decimal(left) / 100
        self.rng.shuffle(payments)
        table = "bill,euros\n" + "".join(f"{bill},{amount:.2f}\n" for bill, amount in bills.items())
        return [table, "[\n" + ",\n".join(map(json.dumps, payments)) + "\n]\n"], outstanding

    @staticmethod
    def work_out(*texts: str) -> Answer:
        left = {row["bill"]: Decimal(row["euros"]) for row in csv.DictReader(texts[0].splitlines())}
        for payment in json.loads(texts[1]):
            left[payment["bill"]] -= 0 if payment["bounced"] else Decimal(payment["cents"]) / 100
        return {bill: amount for bill, amount in left.items() if amount}


class Transform(Jobs):
    family = "transform"
    inputs = ("parcels.tsv", "depots.json")
    header = "region,grams"
    rules = (
        "Give the total weight in grams of the parcels of each region that has any. depots.json says which depots a "
        "region has. A parcel that was scanned more than once counts once, with its last line."
    )

    def make(self, names: Names) -> tuple[list[str], Answer]:
        regions = {names.word(): [names.word(), names.word()] for _ in range(3)}
        parcels, lines, last = [names.code() for _ in range(8)], ["parcel\tdepot\tweight"], {}
        for parcel in self.rng.sample(parcels + parcels[:2], 10):
            region, grams = self.rng.choice(list(regions)), 50 * self.rng.randint(2, 99)
            weight = self.rng.choice([f"{grams} g", f"{grams / 1000:g} kg"])
            lines.append(f"{parcel}\t{self.rng.choice(regions[region])}\t{weight}")
            last[parcel] = (region, grams)
        totals = {region: Decimal(sum(g for r, g in last.values() if r == region)) for region, _ in last.values()}
        return ["\n".join(lines) + "\n", json.dumps(regions) + "\n"], totals

    @staticmethod
    def work_out(*texts: str) -> Answer:
        region_of = {depot: region for region, depots in json.loads(texts[1]).items() for depot in depots}
        totals: Counter[str] = Counter()
        for row in {row["parcel"]: row for row in csv.DictReader(texts[0].splitlines(), delimiter="\t")}.values():
            number, unit = row["weight"].split()
            totals[region_of[row["depot"]]] += int(Decimal(number) * (1000 if unit == "kg" else 1))
        return {region: Decimal(grams) for region, grams in totals.items()}

import csv
from dataclasses import dataclass
from typing import Iterable, Iterator


@dataclass(frozen=True)
class Sale:
    region: str
    cents: int


def read_sales(lines: Iterable[str]) -> Iterator[Sale]:
    for row in csv.DictReader(lines):
        yield Sale(row["region"].strip().title(), int(row["cents"]))

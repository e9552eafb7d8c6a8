"""Running the benchmark at its smallest, and reading its Markdown."""

import re

from programs import run

SMALLEST = ("--markdown --size 8M --medium 12M --large 16M --giant 16M --keys 500 "
            "--seconds 0.002 --rounds 3").split()


def figure(cell):
    """Return the number that a cell starts with."""
    number = re.match(r"\d[\d.]*", cell)
    assert number, cell
    return float(number[0])


class Report:
    def __init__(self, arguments):
        self.text = run("larder-bench", *SMALLEST, *arguments.split())
        self.rows = [[cell.strip() for cell in line.split("|")[1:-1]]
                     for line in self.text.splitlines() if line.startswith("|")]

    def row(self, name):
        """Return the first row that starts with this cell."""
        found = [row for row in self.rows if row[0] == name]
        assert found, self.text
        return found[0]

    def figure(self, name, column=1):
        return figure(self.row(name)[column])


def refusal(arguments):
    return run("larder-bench", *SMALLEST, *arguments.split(), status=2)

"""Settling, once for a column, whether 03/04/2024 is in March or April."""

from collections import defaultdict
from functools import cached_property

from ml_engine.files.dates import Order, orders_possible
from ml_engine.files.grids import Grid

IN_WORDS = {Order.DAY_FIRST: "day first", Order.MONTH_FIRST: "month first"}


class Question(Exception):
    """Only the user can say how a file is to be read. Nothing is loaded until they do."""


class Orders:
    def __init__(self, grid: Grid, date_columns: dict[str, int], given: str) -> None:
        self.grid, self.date_columns = grid, date_columns
        self.given = Order(given) if given else None
        self.settled: dict[str, Order] = {}

    @cached_property
    def evidence(self) -> dict[str, dict[Order | None, str]]:
        """For each column, the first date that only one order can read, and (under None) that both can."""
        found: dict[str, dict[Order | None, str]] = defaultdict(dict)
        for line, cells in self.grid.rows():
            for name, index in self.date_columns.items():
                cell = cells[index].strip() if isinstance(cells, list) and index < len(cells) else ""
                if orders := orders_possible(cell):
                    only = orders.pop() if len(orders) == 1 else None
                    found[name].setdefault(only, f"{cell[:10]} on line {line}")
        return found

    def of(self, name: str) -> Order:
        if name not in self.settled:
            self.settled[name] = self.settle(name)
        return self.settled[name]

    def settle(self, name: str) -> Order:
        examples, title = self.evidence[name], self.grid.titles[self.date_columns[name]].strip()
        shown = {order for order in examples if order}
        if self.given:
            if shown and self.given not in shown:
                example = examples[shown.pop()]
                raise Question(f"In the column {title}, {example} cannot be {IN_WORDS[self.given]}.")
            return self.given
        # One program wrote the file, so a column that shows nothing follows the others.
        shown_in_file = {order for column in self.evidence.values() for order in column if order}
        if len(candidates := shown or shown_in_file) == 1:
            return candidates.pop()
        if shown:
            both = " but ".join(f"{examples[order]} is {IN_WORDS[order]}" for order in Order)
            raise Question(f"In the column {title}, {both}. Say which date order is right.")
        example = examples.get(None, "a date")
        raise Question(
            f"In the column {title}, {example} could be day first or month first. Give the date order."
        )

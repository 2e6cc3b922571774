"""An alert budget: how many rows may be flagged."""

import math
from dataclasses import dataclass

from rules.errors import RulesError


@dataclass(frozen=True)
class AlertBudget:
    """A fraction of the rows if `value` is below 1, and otherwise a number of rows.

    >>> str(AlertBudget.parse("1.5 %")), str(AlertBudget.parse(0.02)), str(AlertBudget.parse("200"))
    ('1.5% alerts', '2% alerts', '200 alerts')
    """

    value: float

    @classmethod
    def parse(cls, budget: float | str) -> AlertBudget:
        text = str(budget).strip()
        is_percentage = text.endswith("%")
        try:
            value = float(text.removesuffix("%")) / (100 if is_percentage else 1)
        except ValueError:
            value = math.nan
        if not (0 < value < 1 or (value >= 1 and value.is_integer() and not is_percentage)):
            raise RulesError(
                f"The budget {budget!r} must be a percentage between 0% and 100%, such as 1%, "
                "or a whole number of alerts, such as 200."
            )
        return cls(value)

    def compute_fraction(self, row_count: int) -> float:
        return self.value if self.value < 1 else min(self.value / row_count, 1.0)

    def format_value(self) -> str:
        return f"{self.value * 100:g}%" if self.value < 1 else f"{self.value:.0f}"

    def __str__(self) -> str:
        return f"{self.format_value()} alert{'s' * (self.value != 1)}"

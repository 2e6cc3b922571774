"""Take a drawing of a rare class through SQL, next month's drift check and a diff.

The payments are simulated, and the regions are model-drawn. In February the fraud moves from large
payments on new accounts to small ones.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from rules import Axis, Chart, Drawing, Region, compute_statistics, diff_drawings, plot_drawing


def simulate_payments(seed, fraud_amount, row_count=20_000):
    rng = np.random.default_rng(seed)
    is_fraud = rng.random(row_count) < 0.01
    amounts = rng.lognormal(np.where(is_fraud, np.log(fraud_amount), 3.8), 1.2 - 0.9 * is_fraud)
    ages = rng.exponential(np.where(is_fraud, 12, 400))
    kinds = np.where(is_fraud, "fraud", "ok")
    return pd.DataFrame({"amount": amounts.round(2), "account_days": ages.round(), "kind": kinds})


def make_drawing(*regions):
    axes = Axis("amount", "log"), Axis("account_days", "symlog", linear_width=10)
    return Drawing(target="kind", default_label="ok", charts=[Chart("c1", *axes, regions=regions)])


january, february = simulate_payments(1, fraud_amount=600), simulate_payments(2, fraud_amount=2)
large = Region("r1", "fraud", "large and new", outline=[(250, 0), (3e3, 0), (3e3, 70), (330, 60)])
drawing = make_drawing(large)

# 1. Export. `drawtool export RULES --dialect sqlite --table payments` prints the same query.
with closing(sqlite3.connect(":memory:")) as database:
    january.to_sql("payments", database, index=False)
    labels = pd.read_sql(drawing.to_sql("payments", "sqlite"), database)["drawn_label"]
print(f"SQLite flags {(labels == 'fraud').sum()} of January's payments.")
print(f"It agrees with Python on {(labels == drawing.label(january)).sum():,} rows.\n")

# 2. Next month. `drawtool stats RULES february.csv --reference january.csv` exits with 3.
report = compute_statistics(drawing, february, reference=january)
Path("drift.html").write_text(report.to_html(), encoding="utf-8")
print(report, end="\n\n")

# 3. Redraw, and review the change. `drawtool diff OLD NEW february.csv` prints the same.
small = Region("r2", "fraud", "small and new", outline=[(0.5, 0), (5, 0), (5, 60), (0.5, 60)])
redrawn = make_drawing(small)
print(diff_drawings(drawing, redrawn, february))
plot_drawing(redrawn, february, "february.pdf")

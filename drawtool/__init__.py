"""The drawing application. `InteractiveCharts` shows it in a notebook."""

lazy from drawtool.notebook import InteractiveCharts

__all__ = ["InteractiveCharts"]

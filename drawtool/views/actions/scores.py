"""Handlers that choose how the target is scored."""

from dataclasses import replace

from drawtool.editor.core.alerts import list_amount_columns
from drawtool.editor.core.task_switch import switch_task
from drawtool.views.actions.context import ActionContext
from drawtool.views.protocol import score_messages as messages
from drawtool.views.protocol.base import HandlerRegistry
from rules.data.budget import AlertBudget
from rules.errors import RulesError

handlers = HandlerRegistry[ActionContext]()


@handlers.register_handler
def set_task(context: ActionContext, message: messages.SetTask) -> None:
    context.apply_edit(switch_task, context.rows, message.value)
    context.state.active_label = next(iter(context.rows.classes), None)


@handlers.register_handler
def set_amount_column(context: ActionContext, message: messages.SetAmountColumn) -> None:
    if message.value not in (None, *list_amount_columns(context.rows)):
        raise RulesError(f"The column {message.value!r} does not hold non-negative numbers.")
    context.state.alert_options = replace(context.state.alert_options, amount_column=message.value)


@handlers.register_handler
def set_alert_budget(context: ActionContext, message: messages.SetAlertBudget) -> None:
    budget = AlertBudget.parse(message.value) if message.value.strip() else None
    context.state.alert_options = replace(context.state.alert_options, budget=budget)


@handlers.register_handler
def set_min_precision(context: ActionContext, message: messages.SetMinPrecision) -> None:
    precision = None
    if text := message.value.strip():
        try:
            precision = float(text.removesuffix("%"))
        except ValueError:
            precision = 0
        precision /= 100 if text.endswith("%") or precision > 1 else 1
        if not 0 < precision <= 1:
            raise RulesError(f"The precision {text!r} must be a percentage, such as 60%.")
    context.state.alert_options = replace(context.state.alert_options, min_precision=precision)

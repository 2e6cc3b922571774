"""Handlers that run the final test and download its report."""

from drawtool.views.actions.context import ActionContext
from drawtool.views.channel import ProgressCallback
from drawtool.views.protocol import final_test_messages as messages
from drawtool.views.protocol.base import HandlerRegistry
from drawtool.views.protocol.replies import DownloadFile, InlineFile
from rules.benchmark.scoring.metric_names import list_metrics
lazy from rules import compare
lazy from rules.benchmark.reporting.summary import format_number
lazy from rules.benchmark.scoring.intervals import Score

handlers = HandlerRegistry[ActionContext]()


@handlers.register_handler
def show_final_test(context: ActionContext, message: messages.ShowFinalTest) -> None:
    context.channel.open_dialog(
        "final_test", report=None, interim_scores=(), metrics=list_metrics(context.rows.task)
    )


@handlers.register_handler
def run_final_test(context: ActionContext, message: messages.RunFinalTest) -> None:
    drawing, frame, rows = context.drawing, context.workspace.table.frame, context.rows

    channel, scores = context.channel, list[tuple[str, str]]()

    def add_score(name: str, metric_title: str, score: Score) -> None:
        value, low, high = map(format_number, (score.value, score.low, score.high))
        scores.append((name, f"{metric_title} {value} ({low} to {high})"))
        if len(scores) == 1:  # on disk before it is seen
            context.workspace.record_final_test(drawing, get_interim_verdict())
        channel.schedule_callback(show_scores)  # the next progress update sends the dialog

    def show_scores() -> None:
        dialog = channel.dialog
        if dialog and dialog.name == "final_test" and not dialog.variables["report"]:
            channel.open_dialog("final_test", report=None, interim_scores=tuple(scores))

    def get_interim_verdict() -> str:
        return f"The drawing had {scores[0][1]}; the learned models had not finished."

    def build_report(report_progress: ProgressCallback) -> tuple[str, str]:
        report = compare(
            drawing,
            frame,
            rows.target,
            task=rows.task,
            positive=message.positive,
            metrics=message.metric,
            progress=lambda completed, total, name: report_progress(completed / total),
            on_score=add_score,
        )
        return report.verdict, report.to_html(test_rows=False)  # holdout rows stay off the page

    def show_report(result: tuple[str, str]) -> None:
        verdict, html = result
        context.workspace.record_final_test(
            drawing, verdict, replaced_verdict=get_interim_verdict()
        )
        context.channel.open_dialog("final_test", report=html)

    context.channel.run_with_progress("Final test", build_report, show_report)


@handlers.register_handler
def download_report(context: ActionContext, message: messages.DownloadReport) -> None:
    dialog = context.channel.dialog
    if dialog and (html := dialog.variables.get("report")):
        file_name = f"{context.workspace.table.name.partition('.')[0]}.report.html"
        context.channel.send_reply(DownloadFile(InlineFile(file_name, html)))

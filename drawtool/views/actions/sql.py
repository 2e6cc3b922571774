"""Handlers that copy and download the drawing as a SQL query."""

from drawtool.views.actions.context import ActionContext
from drawtool.views.protocol import sql_messages as messages
from drawtool.views.protocol.base import HandlerRegistry
from drawtool.views.protocol.replies import CopyText, DownloadFile, InlineFile
from rules.formats.sql.dialect_names import DIALECT_TITLES, DialectName

handlers = HandlerRegistry[ActionContext]()


@handlers.register_handler
def show_sql_form(context: ActionContext, message: messages.ShowSqlForm) -> None:
    _open_dialog(context, _get_table_stem(context), "duckdb")


@handlers.register_handler
def copy_sql(context: ActionContext, message: messages.CopySql) -> None:
    drawing, table = context.drawing, message.table.strip()
    _open_dialog(context, table, message.dialect)  # an error must not leave the previous query
    dialog = context.channel.dialog

    def copy_query(query: str) -> None:
        if context.channel.dialog is dialog:
            _open_dialog(context, table, message.dialect, query)
        context.channel.send_reply(CopyText(query))

    context.channel.run_with_progress(
        "Writing the query", lambda _: drawing.to_sql(table, message.dialect), copy_query
    )


@handlers.register_handler
def download_sql(context: ActionContext, message: messages.DownloadSql) -> None:
    dialog = context.channel.dialog
    if dialog and (query := dialog.variables.get("query")):
        file = InlineFile(f"{_get_table_stem(context)}.sql", f"{query}\n")
        context.channel.send_reply(DownloadFile(file))


def _open_dialog(context: ActionContext, table: str, dialect: DialectName, query: str = "") -> None:
    context.channel.open_dialog(
        "sql", table=table, dialect=dialect, dialect_titles=DIALECT_TITLES, query=query
    )


def _get_table_stem(context: ActionContext) -> str:
    return context.workspace.table.name.partition(".")[0]

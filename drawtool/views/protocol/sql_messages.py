"""Messages of the editor's Copy as SQL dialog."""

from drawtool.views.protocol.base import Message
from rules.formats.sql.dialect_names import DialectName


class ShowSqlForm(Message, frozen=True):
    pass


class CopySql(Message, frozen=True):
    table: str
    dialect: DialectName


class DownloadSql(Message, frozen=True):
    """Download the query that the dialog shows."""

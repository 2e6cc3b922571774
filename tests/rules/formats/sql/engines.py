"""Real SQL engines, each of which runs a query on an Arrow table and returns the rows as dicts.

Every session is in a time zone other than UTC, on which no query may depend.
"""

import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from datetime import date
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
lazy import duckdb
lazy import psycopg
lazy from pyspark.sql import SparkSession
lazy from pyspark.sql.pandas.types import from_arrow_schema

SESSION_TIME_ZONE = "America/St_Johns"

_POSTGRES_TYPES = {
    pa.float64(): "double precision",
    pa.float32(): "real",
    pa.int64(): "bigint",
    pa.int16(): "smallint",
    pa.bool_(): "boolean",
    pa.string(): "text",
    pa.date32(): "date",
    pa.timestamp("us"): "timestamp",
    pa.timestamp("us", "UTC"): "timestamptz",
    pa.decimal128(38, 18): "numeric(38, 18)",
}


def skip_without_server(reason):
    if os.environ.get("DRAWTOOL_REQUIRE_SQL_SERVERS"):
        pytest.fail(reason)
    pytest.skip(reason)


def quote_name(name, quote='"'):
    return quote + name.replace(quote, quote * 2) + quote


def fetch_dicts(cursor):
    names = [column[0] for column in cursor.description]
    assert len(set(names)) == len(names)
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


@contextmanager
def open_duckdb():
    def run_query(query, table_name, table):
        connection.register("arrow_table", table)
        connection.execute(f"CREATE OR REPLACE TABLE {quote_name(table_name)} AS FROM arrow_table")
        return connection.sql(query).to_arrow_table().to_pylist()

    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as connection:
        connection.execute(f"SET TimeZone = '{SESSION_TIME_ZONE}'")
        yield run_query


@contextmanager
def open_sqlite():
    def convert_cell(cell, data_type):
        """SQLite has neither float32, decimals nor dates; store them as a CSV file spells them."""
        if cell is not None and data_type == pa.float32():
            return float(pa.scalar(cell, data_type).cast(pa.string()).as_py())
        return str(cell) if isinstance(cell, date | Decimal) else cell

    def run_query(query, table_name, table):
        columns = [
            [convert_cell(cell, column.type) for cell in column.to_pylist()]
            for column in table.columns
        ]
        name, placeholders = quote_name(table_name), ", ".join("?" * len(columns))
        with closing(sqlite3.connect(":memory:")) as connection:
            connection.execute(
                f"CREATE TABLE {name} ({', '.join(map(quote_name, table.column_names))})"
            )
            connection.executemany(
                f"INSERT INTO {name} VALUES ({placeholders})", zip(*columns, strict=True)
            )
            return fetch_dicts(connection.execute(query))

    yield run_query


@contextmanager
def open_postgres():
    def run_query(query, table_name, table):
        name = quote_name(table_name)
        columns = (
            f"{quote_name(field.name)} {_POSTGRES_TYPES[field.type]}" for field in table.schema
        )
        with connection.transaction(force_rollback=True), connection.cursor() as cursor:
            cursor.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
            with cursor.copy(f"COPY {name} FROM STDIN") as copy:
                for row in table.to_pylist():
                    copy.write_row(list(row.values()))
            return fetch_dicts(cursor.execute(query))

    with start_postgres() as socket_directory, connect_postgres(socket_directory) as connection:
        connection.execute("SET jit = off")  # as docs/sql.md advises
        yield run_query


@contextmanager
def start_postgres():
    """Start a server that listens only on a Unix socket, and yield that socket's directory."""
    debian_path = os.pathsep.join(map(str, Path("/usr/lib/postgresql").glob("*/bin")))
    initdb = shutil.which("initdb") or shutil.which("initdb", path=debian_path)
    if not initdb or os.name == "nt":
        skip_without_server("needs the PostgreSQL server, and Unix sockets")
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with TemporaryDirectory(dir="/tmp") as directory:  # a socket's path has at most 107 bytes
        if user:
            shutil.chown(directory, user)
        options = {"user": user, "cwd": directory, "stdout": subprocess.DEVNULL}
        settings = ["--username=test", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"]
        subprocess.run([initdb, *settings, "data"], check=True, **options)
        postgres = Path(initdb).resolve().with_name("postgres")
        arguments = ["-D", "data", "-F", "-k", directory, "-p", "5432", "--listen_addresses="]
        arguments += [f"--timezone={SESSION_TIME_ZONE}", "--log_min_messages=fatal"]
        with subprocess.Popen([postgres, *arguments], **options) as server:
            try:
                yield directory
            finally:
                server.terminate()


def connect_postgres(socket_directory, timeout=60):
    deadline = time.monotonic() + timeout
    while True:
        try:
            return psycopg.connect(
                host=socket_directory, port=5432, user="test", dbname="postgres", autocommit=True
            )
        except psycopg.OperationalError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)


@contextmanager
def open_spark():
    def run_query(query, table_name, table):
        path = Path(directory, f"{time.monotonic_ns()}.parquet")
        pq.write_table(table, path)
        frame = session.read.schema(from_arrow_schema(table.schema, True)).parquet(str(path))
        frame.createOrReplaceTempView(quote_name(table_name, "`"))
        return [row.asDict() for row in session.sql(query).collect()]

    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        skip_without_server("needs Java 17 or later, for Spark")
    environment = {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    with TemporaryDirectory() as directory, patch.dict(os.environ, environment):
        settings = {
            "spark.master": "local[1]",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            # The optimising compiler costs more than it saves in a short run.
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xms1g",
            "spark.ui.enabled": False,
            "spark.ui.showConsoleProgress": False,
            "spark.log.level": "OFF",
            "spark.local.dir": directory,
            "spark.sql.warehouse.dir": directory,
            "spark.sql.artifact.isolation.enabled": False,
            "spark.sql.session.timeZone": SESSION_TIME_ZONE,
        }
        with SparkSession.builder.config(map=settings).getOrCreate() as session:
            gateway = session.sparkContext._gateway
            yield run_query
        gateway.shutdown()
        gateway.proc.communicate()  # the JVM exits when its stdin is closed


ENGINES = {
    "duckdb": open_duckdb,
    "sqlite": open_sqlite,
    "postgres": open_postgres,
    "spark": open_spark,
}

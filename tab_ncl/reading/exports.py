"""The answers of Prometheus and InfluxDB, which hold several series that are not yet one table."""

import io
import json
import re
from typing import Any

import pandas as pd

_INFLUX_TABLE = re.compile(r"(?:^#default,(.*?),.*\n)?^,result,table,", re.MULTILINE)
_FEW_ROWS = 20  # a list among more rows is a cell of a table; among fewer, it is the table


def json_table(text: str) -> pd.DataFrame:
    """Read JSON Lines, an array of objects, pandas' object of columns, or the answer of Prometheus's `query_range`."""
    try:
        content = json.loads(text)
    except json.JSONDecodeError:  # JSON Lines
        content = [_object(line, number) for number, line in enumerate(text.split("\n"), 1) if line.strip()]

    if isinstance(content, dict):
        if "status" in content and ("data" in content or "errorType" in content):
            return _prometheus_table(content)
        if content and all(isinstance(column, dict) for column in content.values()):
            return _table_of_columns(content)
        if "results" in content:
            raise ValueError("it looks like the answer of InfluxDB 1; ask that for CSV")
    rows = content if isinstance(content, list) else [content]
    return _flat(pd.json_normalize([_object(row, number) for number, row in enumerate(rows, 1)]))


def _prometheus_table(answer: dict[str, Any]) -> pd.DataFrame:
    """Return a row for each sample, with its series' labels as columns."""
    data = answer.get("data")
    if not isinstance(data, dict) or data.get("resultType") != "matrix":
        raise ValueError(f"Prometheus answered with {answer.get('error') or 'no range of values; ask query_range'}")
    rows = []
    for series in data["result"]:
        for time, value in series.get("values", ()):
            rows.append(series["metric"] | {"timestamp": time, "value": float(value)})
    return pd.DataFrame(rows)


def _table_of_columns(columns: dict[str, dict]) -> pd.DataFrame:
    """Read pandas' default JSON, in which each column maps the index to its cells."""
    frame = _flat(pd.DataFrame(columns))
    if frame.index.str.isdigit().all():
        frame.index = frame.index.astype("int64")  # milliseconds overflow the 32-bit `int` of Windows
    return frame.reset_index()


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the frame, unless it is a few rows whose cells hold the real table."""
    if len(frame) < _FEW_ROWS and frame.map(lambda cell: isinstance(cell, list | dict)).any(axis=None):
        raise ValueError("its rows are nested in a way that is not known; save it as an array with an object a row")
    return frame


def _object(given: Any, number: int) -> dict:
    """Return a line of text or an item of a list as a dictionary. Its `number` is for the error."""
    try:
        if isinstance(given, str):
            given = json.loads(given)
        return dict(**given)
    except (ValueError, TypeError) as error:
        raise ValueError(f"line or item {number} is not a JSON object") from error


def one_influx_table(text: str) -> str:
    """Join the tables of InfluxDB's annotated CSV, whose columns may differ, into one CSV. Other text is unchanged."""
    if ",error,reference" in text:
        error = re.search(r"(?m)^,?error,reference\s+,?(.*),", text)
        if error:
            raise ValueError(f"InfluxDB answered with the error {error[1]}")
    if not _INFLUX_TABLE.search(text[:10_000]):
        return text

    _, *parts = _INFLUX_TABLE.split(text)  # each table's default name of its result, and then the table
    tables = []
    for result, table in zip(parts[::2], parts[1::2], strict=True):
        without_annotations = re.sub(r"(?m)^#.*", "", f",result,table,{table}")
        frame = pd.read_csv(io.StringIO(without_annotations), dtype=str, keep_default_na=False)
        tables.append(frame.replace({"result": {"": result or ""}, "_value": {"true": "1", "false": "0"}}))
    whole = pd.concat(tables).iloc[:, 1:]  # the first column is for annotations
    whole = whole.drop(columns=["table", "_start", "_stop"], errors="ignore")  # they describe the query, not the rows
    return whole.to_csv(index=False)

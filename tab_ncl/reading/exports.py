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
        whole = json.loads(text)
    except json.JSONDecodeError:
        whole = [_object(line, number) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not (isinstance(whole, dict) and "status" in whole and ("data" in whole or "errorType" in whole)):
        if isinstance(whole, dict) and whole and all(isinstance(column, dict) for column in whole.values()):
            frame = _flat(pd.DataFrame(whole))
            if frame.index.str.isdigit().all():
                frame.index = frame.index.astype("int64")  # milliseconds overflow the 32-bit `int` of Windows
            return frame.reset_index()
        if isinstance(whole, dict) and "results" in whole:
            raise ValueError("it looks like the answer of InfluxDB 1; ask that for CSV")
        rows = whole if isinstance(whole, list) else [whole]
        return _flat(pd.json_normalize([_object(row, number) for number, row in enumerate(rows, 1)]))
    answer = whole.get("data")
    if not isinstance(answer, dict) or answer.get("resultType") != "matrix":
        raise ValueError(f"Prometheus answered with {whole.get('error') or 'no range of values; ask query_range'}")
    samples = ((each["metric"], sample) for each in answer["result"] for sample in each.get("values", ()))
    return pd.DataFrame(labels | {"timestamp": time, "value": float(value)} for labels, (time, value) in samples)


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    if len(frame) < _FEW_ROWS and frame.map(lambda cell: isinstance(cell, list | dict)).any(axis=None):
        raise ValueError("its rows are nested in a way that is not known; save it as an array with an object a row")
    return frame


def _object(given: Any, number: int) -> dict:
    try:
        return dict(**json.loads(given) if isinstance(given, str) else given)
    except (ValueError, TypeError) as error:
        raise ValueError(f"line or item {number} is not a JSON object") from error


def one_influx_table(text: str) -> str:
    """Return InfluxDB's annotated CSV, whose tables may differ in their columns, as one CSV.

    Other text stays as it is.
    """
    if ",error,reference" in text and (error := re.search(r"(?m)^,?error,reference\s+,?(.*),", text)):
        raise ValueError(f"InfluxDB answered with the error {error[1]}")
    if not _INFLUX_TABLE.search(text[:10_000]):
        return text
    _, *parts = _INFLUX_TABLE.split(text)
    tables = []
    for result, table in zip(parts[::2], parts[1::2], strict=True):
        frame = pd.read_csv(
            io.StringIO(re.sub(r"(?m)^#.*", "", f",result,table,{table}")), dtype=str, keep_default_na=False
        )
        tables.append(frame.replace({"result": {"": result or ""}, "_value": {"true": "1", "false": "0"}}))
    # The first column is for annotations, and the others here number the tables and give the query's range.
    return pd.concat(tables).iloc[:, 1:].drop(columns=["table", "_start", "_stop"], errors="ignore").to_csv(index=False)

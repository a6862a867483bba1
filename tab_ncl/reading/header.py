"""Which of a text file's first rows is the header, and where the data begins."""

from collections import Counter
from itertools import zip_longest

from tab_ncl.errors import TabNclError
from tab_ncl.reading.cells import cell_kind
from tab_ncl.reading.options import NoRows

Row = list[str]
ColumnKinds = dict[int, str]
"""For each column that holds numbers or dates, by its position: `number` or `date`."""

WORDS = -1
"""The `row_fit` of a row of words, such as a title, a header or a total."""


def column_kinds(rows: list[Row]) -> ColumnKinds:
    """Return what each column usually holds. The later half of the rows decides, since titles come first."""
    kinds = {}
    for position, column in enumerate(zip_longest(*rows[len(rows) // 2 :], fillvalue="")):
        counts = Counter(cell_kind(cell) for cell in column)
        del counts["empty"]
        if not counts:
            continue
        usual, _ = counts.most_common(1)[0]
        if usual != "text":
            kinds[position] = usual
    return kinds


def row_fit(row: Row, kinds: ColumnKinds) -> int:
    """Return how many of a row's cells are what their column usually holds, or `WORDS` if the row is no data."""
    pairs = [(cell_kind(row[position]), usual) for position, usual in kinds.items() if position < len(row)]
    fitting = sum(found == usual for found, usual in pairs)
    if ("date", "date") in pairs:  # a row with a valid timestamp is always data
        return fitting
    words = sum(found == "text" for found, _ in pairs)
    if ("text", "date") in pairs or words >= max(fitting, 1):
        return WORDS
    return fitting


def find_header(rows: list[Row], kinds: ColumnKinds, has_header: bool | None) -> tuple[int | None, int]:
    """Return the index of the row of names, or None if there is none, and the index of the first row of data.

    Args:
        rows: The file's first rows.
        kinds: What each column usually holds.
        has_header: What the user said, if anything.
    """
    fits = [row_fit(row, kinds) for row in rows]
    if max(fits) < 1:
        header = _header_of_a_table_without_numbers(rows, has_header)
        return header, header + 1

    # Notes above the table may hold a date or a number, but not a whole row of them.
    first_full = fits.index(max(fits))
    word_counts = [len({cell for cell in row if cell_kind(cell) == "text"}) for row in rows[:first_full]]
    wordy = [index for index in range(first_full) if fits[index] == WORDS or (fits[index] == 0 and word_counts[index])]
    candidates = [index for index in wordy if _could_be_a_header(rows, index, first_full)]

    if candidates and has_header is not False:
        # A comment starts with #. Of the others, the header has the most words and stands lowest.
        header = max(candidates, key=lambda index: (not rows[index][0].startswith("#"), word_counts[index], index))
        below = header + 1
        holds_no_data = fits[below] < 1 and _filled_cells(rows[below]) > 0 and len(rows[first_full]) > 1
        is_row_of_units = holds_no_data and (below in candidates or "date" in kinds.values())
        if is_row_of_units:
            return header, below + 1
        return header, below

    start = next(index for index in range(first_full + 1) if index not in wordy)
    top = next(index for index in range(start, first_full + 1) if _filled_cells(rows[index]))
    if has_header or (has_header is None and _starts_with_column_numbers(rows[top:])):
        return top, top + 1
    return None, start


def _header_of_a_table_without_numbers(rows: list[Row], has_header: bool | None) -> int:
    """Return the first of the fullest rows if a header was promised. Otherwise such a table is an error."""
    if has_header:
        filled = [_filled_cells(row) for row in rows]
        return filled.index(max(filled))
    if len(rows) == 1:
        raise NoRows("There is a header, but no rows.")
    raise TabNclError("No row holds numbers; --delimiter may help.")


def _could_be_a_header(rows: list[Row], index: int, first_full: int) -> bool:
    """Whether a row of words above the data is neither a title, which has one cell, nor a fault code, which recurs."""
    row = rows[index]
    is_title = len(rows[first_full]) != 1 and _filled_cells(row) <= 1 and bool(row[0])
    recurs = index > 0 and row in rows[1:index] + rows[index + 1 : first_full]
    return not is_title and not recurs


def _filled_cells(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _starts_with_column_numbers(rows: list[Row]) -> bool:
    """Whether the first row is the 0,1,2 that pandas writes for columns without names."""
    cells = rows[0]
    if cells[0] == "":  # above pandas' index
        cells = cells[1:]
    if cells != [str(position) for position in range(len(cells))]:
        return False
    # A lone 0, or 0,1, could as well be data if the rows below hold whole numbers too.
    return len(rows[0]) > 2 or not any(row[-1].lstrip("-").isdigit() for row in rows[1:])

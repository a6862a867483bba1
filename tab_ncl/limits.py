"""How large a series may be. Readers check this before they spend the memory."""

from tab_ncl.errors import TabNclError

MAX_CHANNELS = 2_000
MAX_VALUES = 500_000_000


def require_within_limits(rows: int, channels: int) -> None:
    if channels > MAX_CHANNELS or rows * channels > MAX_VALUES:
        raise TabNclError(
            f"A series of {rows:,} rows and {channels:,} channels is beyond the limits of "
            f"{MAX_CHANNELS:,} channels and {MAX_VALUES:,} values (time runs down the rows)."
        )

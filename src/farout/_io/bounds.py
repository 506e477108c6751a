"""The stated limits on input, all well above real use."""

from farout._errors import FaroutError

MOST_COLUMNS = 20_000
MOST_CELL_BYTES = 4 << 20
MOST_ROW_BYTES = 32 << 20
MOST_GROUPS = 100_000
# Past this many keys, JSON Lines must fill this share of the table that they span.
MOST_RARE_KEYS, LEAST_FILLED = 1_000, 0.01
MOST_WORKBOOK_BYTES = 2 << 30
MOST_SHEET_CELLS = 50_000_000
# Past EXPANSION_ALLOWANCE, a compressed file may be at most this many times its own size.
MOST_EXPANSION = 200
EXPANSION_ALLOWANCE = 100 << 20


def check_columns(amount: int) -> None:
    if amount > MOST_COLUMNS:
        raise FaroutError(f"The table has {amount:,} columns; the limit is {MOST_COLUMNS:,}. Transpose it or split it.")


def check_cell(size: int) -> None:
    if size > MOST_CELL_BYTES:
        raise FaroutError(f"A cell is over the limit of {MOST_CELL_BYTES >> 20} MB. Shorten it or remove its column.")


def check_filled(name: str, rows: int, keys: int, values: int) -> None:
    if keys > MOST_RARE_KEYS and values < LEAST_FILLED * rows * keys:
        raise FaroutError(
            f"{name} has {keys:,} keys, and its lines hardly share them. The limit is {MOST_RARE_KEYS:,} such keys: "
            "give each line the same ones."
        )


def check_groups(amount: int) -> None:
    if amount > MOST_GROUPS:
        raise too_many_groups()


def too_many_groups() -> FaroutError:
    return FaroutError(f"`--by` gives over {MOST_GROUPS:,} groups, which is the limit. Group by a coarser column.")


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(EXPANSION_ALLOWANCE, MOST_EXPANSION * packed):
        raise FaroutError(
            f"{name} expands to over {MOST_EXPANSION} times its size, which is the limit. Save it as plain CSV."
        )

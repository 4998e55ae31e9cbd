"""How much input is accepted. Each limit is checked before the memory is asked for."""

from dustgas_app.errors import InputError

GIB = 2**30
MAX_UNPACKED_BYTES = 8 * GIB  # one compressed file
MAX_TABLE_BYTES = GIB // 4
MAX_IMAGE_PIXELS = 40_000**2  # one map, or one whole cube
MAX_CHANNEL_PIXELS = 6_000**2  # one channel of a cube, or one kernel
MAX_GRID_PIXELS = 8_000_000  # the common grid, with its empty sky
MAX_FITTED_PIXELS = 2_000_000


def check_limit(amount: float, limit: int, what: str, remedy: str) -> None:
    if amount > limit:
        raise InputError(f"{amount:,.0f} {what} is over the limit of {limit:,}: {remedy}")

"""How large a file may be. Each limit is checked before the work that it guards."""

MOST_BYTES = 2**30  # after decompression
MOST_ROWS = 10_000_000  # also the largest pool of a trace or a case
MOST_COLUMNS = 1_000_000
MOST_CELLS = 100_000_000
MOST_STAGES = 1_000  # 2^-l leaves the range of a float soon after

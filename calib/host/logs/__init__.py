"""Reading logs as people save them.

Every source becomes a `Table` of typed Polars batches: `text` by way of a sniffed `layout`, and
frames, Parquet and JSON Lines as they are, in `typed`. `names`, `columns` and `times` say what its
columns hold, and a `Log` is the rows of those that a job needs.
"""

from calib.host.logs.columns import Columns
from calib.host.logs.log import Log, open_log, read_log
from calib.host.logs.table import LogError

__all__ = ["Columns", "Log", "LogError", "open_log", "read_log"]

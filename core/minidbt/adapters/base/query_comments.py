"""The comment that a project has sent with each statement."""

from __future__ import annotations

import re

from msgspec import Struct

from minidbt.errors import DatabaseError

# Where a space keeps the text from closing the comment, or from opening another inside it.
_WITHIN_A_MARK = re.compile(r"(?<=\*)(?=/)|(?<=/)(?=\*)|\0")


class QueryComment(Struct, frozen=True):
    text: str
    append: bool = False
    job_label: bool = False  # on BigQuery, it gives each job's labels too

    def added_to(self, sql: str) -> str:
        comment = f"/* {_WITHIN_A_MARK.sub(' ', self.text)} */"
        if not self.append:
            return f"{comment}\n{sql}"
        sql = sql.rstrip()
        if sql.endswith(";"):
            return f"{sql[:-1]}\n{comment};"
        return f"{sql}\n{comment}"

    def correct_line(self, error: DatabaseError) -> None:
        """Have an error about the commented SQL name the line of the SQL alone."""
        if error.sql_line and not self.append:
            error.sql_line = max(error.sql_line - self.text.count("\n") - 1, 1)

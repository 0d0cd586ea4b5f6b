"""Members of the objects that templates hold, where the cases on DuckDB cannot show them."""

from minidbt.adapters.base.connection import Reply
from minidbt.adapters.base.relation import Policy, Relation
from minidbt.adapters.postgres.column import PostgresColumn
from minidbt.context.activity import MAIN, Activity
from minidbt.context.results import StoredResult, response_to
from minidbt.resources.rows import Rows


def test_a_created_relation_keeps_the_rules_of_the_warehouse_and_no_filter():
    quoting = Policy(schema=False)
    first = Relation("d", "s", "t", "view", quoting, quote_character="`", max_name_length=63).filtered(
        "false"
    )
    other = first.include(schema=False).create(schema="a", identifier="b", type=first.Table)
    assert (str(other), other.relation_max_name_length(), other.type.name) == ("a.`b`", 63, "Table")


def test_expanded_data_type_follows_the_warehouse():
    assert PostgresColumn("a", "text").expanded_data_type == "text"


def test_a_statement_with_no_count_has_minus_one_only_in_its_response():
    activity = Activity()
    activity.store(MAIN, StoredResult(None, response_to(Reply(Rows(), None, "CREATE VIEW")), Rows()))
    assert activity.response == {"_message": "CREATE VIEW", "code": "CREATE VIEW", "rows_affected": -1}
    assert activity.rows_affected is None

from pandas.testing import assert_frame_equal

TABLES = ["facts", "documents", "mentions", "entities", "aliases", "companies", "prices", "fundamentals"]


def assert_same(one, other, tables=TABLES):
    for table in tables:
        assert_frame_equal(one.sql(f"FROM {table}"), other.sql(f"FROM {table}"), check_exact=True)

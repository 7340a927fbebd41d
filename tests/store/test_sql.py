import pytest

from finloom import InputError


def test_sql_gives_what_the_library_gives(demo_store):
    view = demo_store.as_of("2022-03-31")
    assert view.sql("SELECT count(*) FROM facts").iloc[0, 0] == len(view.facts()) == view.info()["counts"]["facts"]
    assert {"facts", "prices"} <= set(view.sql("SHOW TABLES")["name"])


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM facts",
        "SELECT 1; SELECT 2",
        "COPY (SELECT 1) TO '{folder}/out.csv'",
        "ATTACH '{store}' AS again",
        "FROM read_text('{folder}/secret.txt')",
        "FROM stored.facts",
        "FROM texts",
        "SELEKT",
        "",
    ],
)
def test_sql_reaches_nothing_but_the_view(demo_store, write, tmp_path, query):
    write("secret.txt", "secret")
    with pytest.raises(InputError):
        demo_store.sql(query.format(folder=tmp_path, store=demo_store.database.path))
    assert not (tmp_path / "out.csv").exists()


def test_a_users_words_are_never_sql(demo_store):
    assert demo_store.facts("'; DROP TABLE facts; --").empty
    assert demo_store.documents(search="%' OR 1=1 --").empty
    assert demo_store.documents(search="ORVESSA talks")["text"].str.contains("Orvessa").all()


def test_tables_are_described_without_rows_but_never_read_without_them(demo_store):
    assert "evidence" in set(demo_store.sql("DESCRIBE facts")["column_name"])
    assert len(demo_store.sql("FROM query_table('comp' || 'anies')")) == len(demo_store.companies())

from ponder_orchestration.reasoning.markdown import inline, list_marker


def test_a_tables_row_becomes_an_item_of_its_cells():
    row = "| `PORT` | | Where it <listens>. |"
    assert list_marker(row) + inline(row) == r"- `PORT` · Where it \<listens>."

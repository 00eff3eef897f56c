from ponder_orchestration.reasoning.markdown import code_block, inline, list_marker


def test_a_tables_row_becomes_an_item_of_its_cells():
    row = "| `PORT` | | Where it <listens>. |"
    assert list_marker(row) + inline(row) == r"- `PORT` · Where it \<listens>."


def test_a_link_around_code_with_brackets_keeps_only_the_code():
    assert inline("Set [`[relay]`](a.md#b) first.") == "Set `[relay]` first."


def test_a_flag_needs_no_escape_but_a_rule_does():
    assert (inline("--dry-run"), inline("---")) == ("--dry-run", r"\---")


def test_the_end_of_a_cut_block_is_fenced_again():
    assert code_block("make\nmake test\n```") == "```\nmake\nmake test\n```"


def test_a_number_that_is_struck_out_is_not_passed_on():
    assert (
        inline("It is ~~500~~ <s>600</s> 750, in ~5 to ~7 days.") == "It is 750, in ~5 to ~7 days."
    )

"""Writing to the terminal. Text from users, documents and servers goes through `plain`."""

from ponder_cli.terminal.writing import (
    MAX_WIDTH,
    SEARCH_WARNINGS,
    counted,
    err,
    one_line,
    out,
    plain,
    print_error,
    print_item,
    print_json,
    print_losses,
    print_table,
    print_warning,
    printable,
    progress_bar,
    source_of,
)

__all__ = [
    "MAX_WIDTH",
    "SEARCH_WARNINGS",
    "counted",
    "err",
    "one_line",
    "out",
    "plain",
    "print_error",
    "print_item",
    "print_json",
    "print_losses",
    "print_table",
    "print_warning",
    "printable",
    "progress_bar",
    "source_of",
]

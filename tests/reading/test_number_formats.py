from decimal import ROUND_HALF_UP, Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from xlfmt import format_value

from ponder_retrieval.reading.number_formats import shown

ACCOUNTS = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (0.00001, "General", "0.00001"),
        (123456789012.0, "@", "123456789012"),
        (0.075, "0.0%", "7.5%"),
        (2.675, "0.00", "2.68"),
        (-1250.5, ACCOUNTS, "$(1,250.50)"),
        (0, ACCOUNTS, "$-"),
        (980, "#,##0.00\\ [$€-407]", "980.00 €"),
        (1234.5, "#,##0.00 USD", "1,234.50 USD"),
        (12, '0 "days"', "12 days"),
        (5.5, 'General" kg"', "5.5 kg"),
        (1234567, '0.0,,"M"', "1.2M"),
        (501, "00000", "00501"),
        (3.25, "# ?/?", "3 1/4"),
        (123456, "0.00E+00", "1.23E+05"),
        (5551234567, "[<=9999999]###-####;(###) ###-####", "(555) 123-4567"),
        (1.5625, "[h]:mm", "37:30"),
        (-0.25, "[h]:mm", "-6:00"),
        (37785 / 86400, "h:mm AM/PM", "10:29 AM"),
        (1.5 / 86400, "mm:ss.0", "00:01.5"),
        (45658, "dd.mm.yyyy", "01.01.2025"),
        (45658.9, "d. mmm yy", "1. Jan 25"),
        (59, "yyyy-mm-dd", "1900-02-28"),
        (-5, "yyyy-mm-dd", "-5"),
        (1e300, "0.00", "1E+300"),
        (77, ";;;", ""),
        ("Ada", ";;;", ""),
        ("Ada", '"Dr "@', "Dr Ada"),
        ("007", "0.00", "007"),
    ],
)
def test_a_value_is_shown_by_its_format(value, code, text):
    assert shown(value, code) == text


@pytest.mark.parametrize("code", ["yyyy-mm-dd", "d mmm yyyy"])
def test_dates_may_count_from_1904(code):
    assert shown(44196, code, date1904=True) == shown(45658, code)


@given(st.decimals(-(10**9), 10**9, places=3).filter(lambda amount: abs(amount) >= 1))
def test_a_half_is_rounded_away_from_zero(amount):
    rounded = f"{abs(amount).quantize(Decimal('0.01'), ROUND_HALF_UP):,}"
    assert shown(float(amount), ACCOUNTS) == (f"${rounded}" if amount > 0 else f"$({rounded})")


@given(st.integers(0, 10**10), st.sampled_from(["d/m/yyyy h:mm:ss", "yyyy\\-mm\\-dd\\ hh:mm:ss;@"]))
def test_the_quick_way_to_show_a_date_agrees_with_the_library(seconds, code):
    assert shown(seconds / 86400, code) == format_value(seconds / 86400, code)

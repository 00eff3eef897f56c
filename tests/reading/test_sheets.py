from datetime import datetime

import openpyxl

from tests.support.office import parts, read


def test_sheets_are_sections_whose_rows_name_their_columns():
    made = openpyxl.Workbook()
    sheet = made.create_sheet("Costs")
    for row in (["Costs for 2024"], [], ["Id", "Due", "Share"], [7.0, datetime(2024, 3, 1), 0.07]):
        sheet.append(row)
    sheet["C4"].number_format = "0%"
    assert parts(read("a.xlsx", made)) == [
        (0, "Costs", "Costs for 2024\n\n| Id: 7 | Due: 2024-03-01 | Share: 7% |")
    ]

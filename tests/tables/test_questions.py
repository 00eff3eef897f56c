"""Questions as people type them, over a whole server with no language model."""

from datetime import date

import pytest

from tests.tables.firm import (
    CUSTOMERS,
    FILES,
    HEADER,
    MANAGERS,
    SALES,
    TEAMS,
    ask,
    csv_of,
    send,
    total,
)

BEST_REGION = max(MANAGERS, key=lambda region: total(region=region))
LATEST = max(SALES, key=lambda sale: sale.day)
WEST = [sale for sale in SALES if sale.region == "West"]


def money(amount):
    return f"{amount:,.2f}"


@pytest.fixture(scope="module")
def firm(new_organisation):
    organisation = new_organisation()
    send(organisation, FILES)
    return organisation


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("what's the budget for sales", "$95,000"),
        ("sales support budget", "$41,000"),
        ("which floor is desgin on", "3"),
        ("how many teams have a budget over 70k", "2"),
        ("which teams are on floor 3", "Legal, Design"),
        ("top 2 teams by budget", "Sales, Design"),
        ("how much bigger is the design budget than legal", "$12,000"),
        ("total amount in the west", money(total(region="West"))),
        ("how many orders for rope", str(sum(sale.product == "Rope" for sale in SALES))),
        ("avarage amount in the west", money(total(region="West") / len(WEST))),
        ("how many orders in march 2024", str(sum(sale.day.month == 3 for sale in SALES))),
        ("which order is the latest", LATEST.order),
        ("which region has the highest total amount", BEST_REGION),
        ("total amount for birch yards", money(total(customer_id="C2"))),
        ("who is the customer on SO-1007", CUSTOMERS[SALES[6].customer_id]),
    ],
)
def test_the_result_is_that_of_the_records(firm, question, expected):
    assert ask(firm, question)["answer"].get("shortAnswer") == expected


def test_an_answer_shows_its_working_and_cites_rows(firm):
    run = ask(firm, "total amount in the west")
    answer = run["answer"]
    assert answer["working"]["operation"] == f"sum of Amount where Region is West, {len(WEST)} rows"
    first = answer["citations"][0]
    assert (first["documentId"], first["row"]) == ("sales.csv", SALES.index(WEST[0]) + 2)
    assert WEST[0].order in first["quote"]
    thoughts = " ".join(thought["text"] for thought in run["thinking"])
    assert f"again from {len(WEST)} values, and it agrees" in thoughts


def test_a_breakdown_has_each_group_and_a_chart(firm):
    working = ask(firm, "total amount by region")["answer"]["working"]
    given = {row["cells"][0]: row["cells"][1] for row in working["rows"]}
    assert given == {region: money(total(region=region)) for region in MANAGERS}
    assert working["chart"] == "bars"


def test_a_follow_up_keeps_the_operation(firm):
    first = ask(firm, "total amount in the west")
    answer = ask(firm, "and the north?", conversationId=first["conversationId"])["answer"]
    assert answer["shortAnswer"] == money(total(region="North"))


def test_a_table_leads_to_a_document(firm):
    answer = ask(firm, "who manages the region with the highest total amount")["answer"]
    assert f"The {BEST_REGION} region is managed by {MANAGERS[BEST_REGION]}" in answer["text"]
    assert {each["documentId"] for each in answer["citations"]} == {"regions.md", "sales.csv"}


@pytest.mark.parametrize(
    ("question", "told"),
    [
        ("what is the budget of the marketing team", "Sales Support"),
        ("total amount for zanzibar", "zanzibar"),
        ("why was SO-1007 placed", "The columns of sales are"),
        ("how many orders in 2019", "2024-01-03"),
    ],
)
def test_what_the_table_lacks_is_declined_with_what_it_has(firm, question, told):
    answer = ask(firm, question)["answer"]
    assert (answer["verdict"], answer["shortAnswer"]) == ("insufficient", None)
    assert told in " ".join(answer["missing"])


def test_as_people_save_it_a_sheet_gives_the_same_total(organisation):
    def saved(amount):
        return f"{amount:,.2f} €".translate(str.maketrans(",.", ".,"))

    rows = [(s.order, f"{s.day:%d.%m.%Y}", *s[2:-1], saved(s.amount)) for s in SALES]
    last = ["Total", *[""] * 5, saved(total())]
    send(organisation, {"sales.csv": csv_of([["Sales, 2024"], [], HEADER, *rows, [], last], ";")})
    assert money(total()) in ask(organisation, "total amount")["answer"]["shortAnswer"]
    assert ask(organisation, "how many orders")["answer"]["shortAnswer"] == str(len(SALES))
    assert ask(organisation, "which order is the latest")["answer"]["shortAnswer"] == LATEST.order


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("how many bookings are unpaid", "1"),
        ("how many bookings are unconfirmed", "2"),
        ("how many rooms are there", "2"),
        ("how many hours in the kitchen", "7"),
    ],
)
def test_an_opposite_and_a_named_column_are_no_plain_counts(organisation, question, expected):
    rows = [
        ("Hirer", "Room", "Hours", "Status", "Paid?"),
        ("Scouts", "Kitchen", 3, "Confirmed", "Yes"),
        ("Choir", "Hall", 1.5, "Pending", "No"),
        ("Scouts", "Hall", 2, "Confirmed", "Yes"),
        ("Judo", "Kitchen", 4, "Waitlist", "Yes"),
        ("Choir", "Hall", 2, "Confirmed", "Yes"),
    ]
    send(organisation, {"bookings.csv": csv_of(rows)})
    assert ask(organisation, question)["answer"]["shortAnswer"] == expected


def test_capitals_beyond_ascii_make_no_group_of_their_own(organisation):
    rows = [("Zürich", 5), ("Malmö", 8), ("ZÜRICH", 4), ("Oslo", 1), ("Oslo", 2)]
    send(organisation, {"sales.csv": csv_of([("City", "Amount"), *rows])})
    answer = ask(organisation, "which city has the highest total amount")["answer"]
    assert answer["shortAnswer"] == "Zürich"


def test_what_a_table_lacks_is_not_said_of_a_question_about_prose(organisation):
    handbook = "# Leave\n\nStaff have 25 days of annual leave. Sick leave needs a doctor's note."
    send(organisation, {"teams.csv": TEAMS, "handbook.md": handbook})
    answer = ask(organisation, "how long is parental leave for the team")["answer"]
    assert answer["verdict"] == "insufficient"
    assert "column" not in answer["text"]


def test_dates_that_could_be_either_way_round_are_not_ranked(organisation):
    days = [date(2024, 3, 4), date(2024, 5, 2), date(2024, 1, 11), date(2024, 2, 6)]
    rows = [(f"SO-{number}", f"{day:%d/%m/%Y}", 5 * number) for number, day in enumerate(days)]
    send(organisation, {"orders.csv": csv_of([("Order", "Date", "Amount"), *rows])})
    answer = ask(organisation, "which order is the latest")["answer"]
    assert answer["verdict"] == "insufficient"
    assert "day and month could be either way round" in answer["text"]


def test_names_cells_and_questions_are_never_sql(organisation):
    hostile = "x'); DROP TABLE records; --"
    rows = [("Team", 'Budget"; --'), (hostile, 7), ("Legal", 9), (hostile, 4), ("Design", 1)]
    send(organisation, {"teams.tsv": csv_of(rows, "\t")})
    assert ask(organisation, f"total budget for {hostile}")["answer"]["shortAnswer"] == "11"
    assert ask(organisation, "total budget")["answer"]["shortAnswer"] == "21"


def test_filters_organisations_and_deletes_hold(firm, organisation):
    def finds(**fields):
        return "95,000" in str(ask(organisation, "what's the budget for sales", **fields))

    send(organisation, {"regions.md": FILES["regions.md"]})
    assert not finds()
    send(organisation, {"teams.csv": TEAMS})
    assert finds()
    assert not finds(documentIds=["regions.md"])
    with organisation.http() as http:
        http.delete("/api/documents/teams.csv").raise_for_status()
    assert not finds()


@pytest.mark.parametrize("question", ["total amount for birch", "why did birch order"])
def test_a_past_run_forgets_a_deleted_table_that_an_id_led_to(organisation, question):
    send(organisation, FILES)
    run = ask(organisation, question)
    assert "Yards" in run["answer"]["text"]
    with organisation.http() as http:
        http.delete("/api/documents/customers.csv").raise_for_status()
        for path in (f"/api/runs/{run['runId']}", f"/api/runs/{run['runId']}/events"):
            assert "Yards" not in http.get(path).raise_for_status().text

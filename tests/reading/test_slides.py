from itertools import takewhile

import pptx
from hypothesis import given, settings
from hypothesis import strategies as st
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from tests.support.office import fill, parts, read
from tests.support.packages import links, read_one, zipped


def test_slides_are_pages_with_their_tables_and_notes():
    made = pptx.Presentation()
    made.slides.add_slide(made.slide_layouts[0]).shapes.title.text = "Roadmap"
    slide = made.slides.add_slide(made.slide_layouts[1])
    slide.shapes.title.text = "Dates"
    slide.placeholders[1].text = "We ship in May."
    fill(slide.shapes.add_table(2, 2, 0, 0, 99, 99).table, [("Team", "Week"), ("Core", "19")])
    slide.notes_slide.notes_text_frame.text = "Mention the risk."
    document = read("a.pptx", made)
    assert document.title == "Roadmap"
    assert parts(document)[1:] == [
        (2, "Dates", "- We ship in May.\n\n| Team: Core | Week: 19 |\n\nMention the risk.")
    ]


def blank_slide():
    made = pptx.Presentation()
    return made, made.slides.add_slide(made.slide_layouts[6]).shapes


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 2), st.booleans()), min_size=1, max_size=12))
def test_a_count_goes_on_past_deeper_paragraphs_only(paragraphs):
    expected, written = [], ""
    for at, (depth, numbered) in enumerate(paragraphs):
        peers = (each for each in reversed(paragraphs[:at]) if each[0] <= depth)
        count = 3 + len(list(takewhile((depth, True).__eq__, peers)))
        expected += [f"({count})", "x"] if numbered else ["x"]
        mark = '<buAutoNum type="arabicParenBoth" startAt="3"/>' * numbered
        written += f'<p><pPr lvl="{depth}">{mark}</pPr><r><t>x</t></r></p>'
    content = zipped(
        {
            "_rels/.rels": links(officeDocument="deck"),
            "_rels/deck.rels": links(slide="slide"),
            "deck": '<presentation><sldIdLst><sldId id="slide"/></sldIdLst></presentation>',
            "slide": f"<sld><spTree><sp><txBody>{written}</txBody></sp></spTree></sld>",
        }
    )
    assert read_one("a.pptx", content).text.split()[3:] == expected


def test_a_hidden_group_hides_its_shapes():
    made, shapes = blank_slide()
    for words, hidden in (("Shown", "0"), ("Old price", "1")):
        group = shapes.add_group_shape()
        group.shapes.add_textbox(0, 0, 9, 9).text = words
        group.element.nvGrpSpPr.cNvPr.set("hidden", hidden)
    assert read("a.pptx", made).text == "## Slide 1\n\nShown"


def test_a_chart_has_its_numbers_as_they_are_shown():
    made, shapes = blank_slide()
    rates = CategoryChartData(number_format="0.0%")
    rates.categories = ["North", "South"]
    rates.add_series("Growth", [0.075, 0.12])
    shapes.add_chart(XL_CHART_TYPE.BAR_CLUSTERED, 0, 0, 9, 9, rates)
    berths = CategoryChartData()
    berths.categories = ["Let", "Free"]
    berths.add_series("Berths", [30, 10])
    pie = shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, berths).chart
    pie.series[0].data_labels.show_percentage = True
    assert read("a.pptx", made).text.split("\n\n")[1:] == [
        "| North | Growth: 7.5% |\n| South | Growth: 12.0% |",
        "| Let | Berths: 30 (75%) |\n| Free | Berths: 10 (25%) |",
    ]

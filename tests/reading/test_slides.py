import pptx

from tests.support.office import fill, parts, read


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

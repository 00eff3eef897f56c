"""Reads what python-docx, python-pptx and openpyxl have made."""

import io

from ponder_retrieval.reading import read_file


def read(name, made):
    saved = io.BytesIO()
    made.save(saved)
    [document] = read_file(name, saved.getvalue())
    return document


def parts(document):
    return [
        (part.page, part.section, document.text[part.start : part.end].strip())
        for part in document.outline.parts
    ]


def fill(table, rows):
    for down, row in enumerate(rows):
        for across, words in enumerate(row):
            table.cell(down, across).text = words

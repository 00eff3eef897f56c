from ponder_retrieval.reading import read_file


def test_only_a_section_that_cites_works_is_a_reference_list():
    text = "## References\n\nA reference is an alias.\n\n## Bibliography\n\nLind, Tides, 2019."
    [document] = read_file("a.md", text.encode())
    assert [part.reference_list for part in document.outline.parts] == [False, True]


def test_a_section_is_named_without_its_link_or_anchor():
    [document] = read_file("a.md", b"## [Setup](s.md) {#s}\n### **Proxy**\nSet it.")
    assert [part.section for part in document.outline.parts] == ["Setup > Proxy"]

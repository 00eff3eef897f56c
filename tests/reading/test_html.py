from ponder_retrieval.reading import read_file


def test_a_page_loses_its_navigation_and_keeps_its_structure():
    page = b"""<title>Guide | Site</title><nav>Home</nav><script>track()</script>
    <div class="side-menu"><a href="/">Pricing</a></div><h1>Guide</h1>
    <h2>Setup<a class="headerlink">#</a></h2><p>Use a <b>pro</b>xy &amp;
    wait.<p hidden>Gone.<ol><li><p>Open</p><li>Close</ol><pre>a\n  b</pre>
    <table><tr><th>Host<th>Port<tr><td rowspan=2>gate<td>80<tr><td>81</table>
    <footer>Legal</footer>"""
    [document] = read_file("a.html", page)
    assert document.title == "Guide"
    assert document.text == (
        "# Guide\n\n## Setup\n\nUse a proxy & wait.\n\n1. Open\n2. Close\n\n```\na\n  b\n```\n\n"
        "| Host: gate | Port: 80 |\n| Host: gate | Port: 81 |"
    )
    assert [part.section for part in document.outline.parts] == ["Setup"]

import re
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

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


def read(page):
    [document] = read_file("a.html", page.encode() if isinstance(page, str) else page)
    return document


FOLDED = {
    "details": "<details><summary>Dogs?</summary>Yes.</details>",
    "aria": "<button aria-controls=a>Dogs?</button><div id=a hidden>Yes.</div>",
    "lunch": "<button aria-controls=menu>Dogs?</button><div id=menu hidden>Yes.</div>",
    "link": "<a href=#a>Dogs?</a><div id=a style='DISPLAY : none'>Yes.</div>",
    "script": "<p onclick=\"show('a')\">Dogs?</p><p id=a hidden>Yes.</p>",
    "beside": "<style>.p{display:none}</style><button>Dogs?</button><div class=p>Yes.</div>",
    "named": "<div class=faq-item><p>Dogs?</p><p hidden>Yes.</p></div>",
    "found": "<p>Dogs?</p><p hidden=until-found>Yes.</p>",
    "state": "<style>.p{display:none}.open .p{display:block}</style><p>Dogs?<p class=p>Yes.",
}


@pytest.mark.parametrize("page", FOLDED.values(), ids=FOLDED)
def test_what_a_person_can_open_is_read(page):
    assert read(page).text == "Dogs?\n\nYes."


@pytest.mark.parametrize(
    "page",
    [
        """<nav role=tablist><button role=tab aria-controls=a>Linux</button>
        <button role=tab id=t>Mac</button></nav><div role=tabpanel id=a>Use apt.</div>
        <div role=tabpanel aria-labelledby=t hidden>Use brew.</div>""",
        """<div class=tabbed-set><input type=radio name=__tabbed_1 checked>
        <div class=tabbed-labels><label>Linux</label><label>Mac</label></div>
        <div class=tabbed-content><div>Use apt.</div><div>Use brew.</div></div></div>""",
    ],
    ids=["aria", "mkdocs"],
)
def test_a_tab_is_named_above_its_own_words(page):
    assert read(page).text == "Linux\n\nUse apt.\n\nMac\n\nUse brew."


@pytest.mark.parametrize(
    "unseen",
    [
        "<div hidden>Gone</div>",
        "<p style='visibility:hidden'>Gone</p>",
        "<style>p.x{display:none!important}</style><p class=x style=display:block>Gone</p>",
        "<style>@media screen{#x{display:none}}p{display:block}</style><p id=x>Gone</p>",
        "<dialog>Gone</dialog><div role=dialog>Gone</div><template>Gone</template>",
        "<a aria-haspopup=true aria-controls=m></a><ul id=m hidden><li>Gone</ul>",
        "<div class=faq><div class=error hidden>Gone</div></div>",
        "<div class=tab-pane><p hidden>Gone</p></div>",
        "<div class=faq><i aria-controls=a></i><p id=a hidden></p><p hidden>Gone</p></div>",
        "<button aria-label=Gone><svg><title>Gone</title></svg></button>",
        "<input type=hidden value=Gone><input type=password value=Gone>",
        "<aside><a href=/>Gone</a></aside><footer>© 2024 Gone and sons, of Leeds</footer>",
    ],
)
def test_menus_dialogs_and_what_is_never_shown_are_dropped_without_a_word(unseen):
    document = read(f"<p>Kept</p>{unseen}")
    assert (document.text, document.warnings.values) == ("Kept", [])


@pytest.mark.parametrize(
    "page",
    [
        "<style>@media print{p{display:none}}</style><p>Open from 9",
        "<style>p{display:none}p.a{display:block}</style><p class=a>Open from 9",
        "<body style=display:none>Open from 9",
        "<p aria-hidden=true>Open from 9",
        "<main></main><aside>Open from 9</aside>",
        "<footer>Open from 9</footer>",
        "<html><body></body></html>Open from 9",
        "<?xml version='1.0'?><html><head><title/><script src='a'/></head>Open from 9</html>",
    ],
)
def test_what_is_shown_is_kept_wherever_it_stands(page):
    assert read(page).text == "Open from 9"


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("10<sup>6</sup>, 2<sup>n</sup>, 1<sup>st</sup>, H<sub>2</sub>O", "10^6, 2^n, 1st, H2O"),
        ("101<sub>2</sub> and 3<sup>1</sup>/<sub>4</sub>", "101_2 and 3 1/4"),
        ("<style>.c1{vertical-align:super}</style>10<span class=c1><b>6</b></span>", "10^6"),
        ("10<span style='position:relative;top:-.3em'>6</span>", "10^6"),
        ("<p><span style=float:left>T</span>ides", "Tides"),
        ("<ul><li><span style=float:left;display:block>2.</span>Lift</ul>", "2. Lift"),
        ("50 <font face=Symbol>m</font>g", "50 μg"),
        ("<div style=display:flex><b>12</b><b>34</b></div>", "12 34"),
        ("1<span hidden>9</span>5", "15"),
        ("<ruby>漢<rp>(<rt>かん<rp>)</rp>字<rt>じ</ruby>", "漢字(かんじ)"),
        ("<dl><dt>Berth<dd>A place.<dt>Quay<dd>A wall.</dl>", "Berth\nA place.\n\nQuay\nA wall."),
        ("<p style=white-space:pre-wrap>a\nb</p><pre>  c\nd</pre>", "a\nb\n\n```\n  c\nd\n```"),
        ("Wifi<img alt=Yes>5<i title=No></i><svg><title>Soon</title></svg>", "Wifi Yes 5 No Soon"),
        ("Wifi <i class=fa></i><span class=sr-only>Yes</span>", "Wifi Yes"),
        ("<a href=/>Map<span class=sr-only>opens a tab</span></a>", "Map"),
        ("<style>.yes::after{content:'✓'}</style><p class=yes>Wifi", "Wifi ✓"),
        ("Age<input value=41><textarea>Tall</textarea>", "Age 41 Tall"),
        ("<select><option>Red<option selected>Blue</select>", "Blue"),
        ("<input type=checkbox checked>Tea <input type=radio>Milk", "☒ Tea ☐ Milk"),
        ("Add <math><mn>3</mn><mfrac><mn>1</mn><mn>4</mn></mfrac></math>.", "Add 3 1/4."),
        ("Add <script type=math/tex>x^2</script>.", "Add x^2."),
        (
            "<span class=katex><span class=katex-mathml><math><semantics><msup><mi>x</mi><mn>2</mn>"
            "</msup><annotation>x^2</annotation></semantics></math></span>"
            "<span class=katex-html aria-hidden=true>x2</span></span>",
            "x^2",
        ),
    ],
)
def test_words_are_read_as_they_are_shown(page, text):
    assert read(page).text == text


def test_what_is_seen_and_not_read_is_counted():
    document = read(
        """<style>.old{text-decoration:underline line-through}</style>
        Pay <s>5<b>00</b></s>750 by<span class=old> May </span>June.
        <img src=plan.png alt=plan.png><img src=dot.png width=9><iframe src=map></iframe>"""
    )
    assert document.text == "Pay 750 by June."
    assert document.warnings.values == [
        "Not read: 2 struck-out passages, 1 picture, 1 embedded object."
    ]


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<ol reversed><li>A<li hidden>B<li>C</ol>", "2. A\n1. C"),
        ("<ol type=I start=4><li>A<li value=9>B<li>C</ol>", "IV. A\nIX. B\nX. C"),
        ("<ol><li><s>A</s><li>B<ol type=a start=28><li>C</ol><li>D", "2. B\n   ab. C\n3. D"),
        ("<ol><li>A</li><ul><li>B</ul><li>C</ol>", "1. A\n   - B\n2. C"),
        ("<ol start=2 style=list-style:lower-roman><li><h2>A</h2></ol>", "## ii. A"),
        (
            "<style>ol{counter-reset:n;list-style:none}"
            "li:before{counter-increment:n;content:counters(n,'.') ' '}</style>"
            "<ol><li>A<li>B<ol><li>C</ol><li>D</ol>",
            "1 A\n2 B\n   2.1 C\n3 D",
        ),
        (
            "<style>h2{counter-increment:a;counter-reset:b}h3{counter-increment:b}"
            "h3::before{content:counter(a) '.' counter(b)}</style>"
            "<h2>A</h2><h3>B</h3><h2>C</h2><h3>D</h3>",
            "## A\n\n### 1.1 B\n\n## C\n\n### 2.1 D",
        ),
        (
            "<style>ol{list-style-type:none}.lst-kix_a-1>li{counter-increment:b}"
            ".lst-kix_a-1>li:before{content:'(' counter(b,lower-latin) ') '}</style>"
            "<ul><li data-inline-task-id=1 class=checked>A</ul><ol class=lst-kix_a-1><li>B</ol>",
            "- ☒ A\n   (a) B",
        ),
        (
            "<p style='mso-list:l0 level2 lfo1'><![if !supportLists]>"
            "<span style=mso-list:Ignore>(a)<span>&nbsp;&nbsp; </span></span><![endif]>A",
            "(a) A",
        ),
    ],
)
def test_automatic_numbers_are_those_displayed(page, text):
    assert read(page).text == text


def test_a_table_inside_a_layout_keeps_its_headers_and_its_icons():
    page = """<table><tr><td><h2>Fares</h2><table>
    <tr><th rowspan=2>Route<th colspan=2>Adult<tr><th>Day<th>Night
    <tr><td>North<td><i class="fa fa-check"></i><td><s>9</s> 7<tr hidden><td>Old<td>1<td>2
    </table><td>Ask us.</table>"""
    heading, row, note = read(page).text.split("\n\n")
    assert (heading, note) == ("## Fares", "Ask us.")
    assert re.fullmatch(r"\| Route: North \| Adult\W+Day: ✓ \| Adult\W+Night: 7 \|", row)


def test_a_page_is_decoded_as_it_declares():
    assert read("<meta charset=iso-8859-2><p>Łódź".encode("iso-8859-2")).text == "Łódź"


@pytest.mark.parametrize("depth", [300, 200_000])
def test_deep_nesting_is_refused(depth):
    assert "nested deeper" in read("<div>" * depth + "x").error


SHOWN = ["<div>{}</div>", " <b>{}</b> ", "<ul><li>{}</ul>", "<details>{}</details>"]
SHOWN += ["<table><tr><td>{}</table>", "<dl><dd>{}</dl>", "<div role=tabpanel hidden>{}</div>"]
UNSHOWN = ["<del>{}</del>", "<div hidden>{}</div>", "<div class=x>{}</div>", "<dialog>{}</dialog>"]
TREES = st.recursive(
    st.none(),
    lambda inner: st.tuples(st.sampled_from(SHOWN + UNSHOWN), st.lists(inner, max_size=4)),
    max_leaves=20,
)


@given(TREES)
def test_every_shown_word_is_read_once_and_in_order_and_no_other(tree):
    numbers, expected = count(), ["w"]

    def page_of(tree, shown):
        if tree is None:
            word = f"w{next(numbers)}"
            expected.extend([word] * shown)
            return f" {word} "
        wrapper, children = tree
        return wrapper.format("".join(page_of(c, shown and wrapper in SHOWN) for c in children))

    text = read("<style>.x{display:none}</style><p>w</p>" + page_of(tree, True)).text
    assert re.findall(r"\w+", text) == expected


LINKED = "<link rel=stylesheet href=site.css>"


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ("<h3>Dogs?</h3><div hidden>Yes.</div>", "### Dogs?\n\nYes."),
        ("<dl><dt>Dogs<dd hidden>Yes.</dl>", "Dogs\nYes."),
        ("<p>Sent.</p><p hidden>Not sent.", "Sent."),
        ("Fee <span style='font-size:0'>90</span>120", "Fee 120"),
        ("12<span style='font-size:0'> </span>500", "12 500"),
        ("Fee <span style='opacity: 0'>90</span>120", "Fee 120"),
        ("Fee <span style='opacity:0;transform:scale(0)'>120</span>", "Fee 120"),
        ("<div style='font-size:0'><p style='font-size:9pt'>Fee</div>", "Fee"),
        ("<style>.o{position:absolute;left:-9999px}</style><b class=o>$5</b>$5", "$5"),
        ("<style>.o{position:absolute;clip:rect(0,0,0,0)}</style><b class=o>$5</b>$5", "$5"),
        (f"{LINKED}<span class=line-through>500</span>750", "750"),
        ("<span class=line-through>500</span> or 750", "500 or 750"),
        (f"{LINKED}<div class=flex><b>12</b><b>500</b></div>", "12 500"),
        ("12<span style='margin-left:8px'>500</span>", "12 500"),
        ("5%<sup>3</sup>", "5%^3"),
        ("<ul><li> <i class='fa fa-times'></i> Fax</ul>", "- ✗ Fax"),
        ("<ul><li><svg><use href='#check'/></svg> Fax</ul>", "- ✓ Fax"),
        ("<ul><li><i class=material-icons>close</i> Fax</ul>", "- ✗ Fax"),
        ("<ul><li>Fax <i class='fa fa-times'></i></ul>", "- Fax"),
        ("<table><tr><td>Fax<td><svg class='lucide-x'></svg></table>", "| Fax | ✗ |"),
        ("<style>li{display:block}</style><ol><li>1.1 Scope</ol>", "- 1.1 Scope"),
        ("<ol start=4><li><pre>make</pre></ol>", "4.\n\n```\nmake\n```"),
        ("Hi<footer>© 2024 Acme, version 1.2</footer>", "Hi"),
        ("Hi<footer>© 2024 Acme, open 9 to 5</footer>", "Hi\n\n© 2024 Acme, open 9 to 5"),
    ],
)
def test_styles_and_icons_decide_what_is_shown(page, shown):
    assert read(page).text == shown


def test_a_sheet_may_be_repeated_but_too_many_rules_are_refused(monkeypatch):
    monkeypatch.setattr("ponder_retrieval.reading.html.styles._SPARE_MATCHES", 0)
    repeated = "p{display:block}b{display:none}" * 500
    assert read(f"<style>{repeated}</style><p>a<b>b</b>").text == "a"
    distinct = "".join(f"p:not(#a{n}){{display:block}}" for n in range(500))
    assert "too many styles" in read(f"<style>{distinct}</style><p>a").error

"""How far a crawl goes, and what it makes of a site that misbehaves."""

import gzip

import pytest

from ponder.errors import FailedPrecondition
from tests.support.places import Folder, WebServer
from tests.support.sources import counts, reasons

HTML = {"Content-Type": "text/html"}
SIGN_IN = (200, HTML, b'<h1>Sign in</h1><input type="password">')


def page(word, *links, head=""):
    return f"{head}<p>The fox is {word}.</p>" + "".join(f'<a href="{to}"></a>' for to in links)


def sitemap(kind, *urls):
    entry = "url" if kind == "urlset" else "sitemap"
    entries = "".join(f"<{entry}><loc>\n{url} </loc></{entry}>" for url in urls)
    return f'<{kind} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{kind}>'


async def words(admin):
    return " ".join(text.removeprefix("The fox is ").rstrip(".") for text in await admin.texts())


@pytest.fixture
def site(web):
    return Folder(web.root, web.host, address=f"{web.url}/docs").put(
        {
            "docs/index.html": page("red", "a.html", "b/", "c.html"),
            "docs/a.html": page("grey", "deep.html"),
            "docs/b/index.html": page("old"),
            "docs/c.html": page("shy", head="<meta name=robots content=max-image-preview:none>"),
            "docs/deep.html": page("sly"),
        }
    )


@pytest.fixture
def elsewhere(tmp_path):
    with WebServer(tmp_path / "elsewhere") as server:
        yield server
        assert not server.requests


async def test_a_crawl_keeps_to_its_part_of_one_site(opened, site, web, elsewhere):
    links = ["#top", "../a.html?utm_source=x", "/blog.html", "/files/terms.txt", "../private.html"]
    links += ["../gone", "../away", "../draft.html", "../old.php", "../logo.png", "mailto:a@b.test"]
    site.put(
        {
            "robots.txt": "\ufeffUser-agent: *\nDisallow: /docs/priv*\n",
            "docs/b/index.html": page("old", *links, "javascript:go()", f"{elsewhere.url}/docs/"),
            "docs/private.html": page("private"),
            "docs/draft.html": page("a draft", head='<meta name="ROBOTS" content="noindex">'),
            "blog.html": page("a blog"),
            "files/terms.txt": "The fox is bound.",
        }
    )
    web.replies["/docs/away"] = (302, {"Location": elsewhere.url}, b"")
    russian = {"Content-Type": "text/html; charset=koi8-r"}
    web.replies["/docs/old.php"] = (200, russian, page("лиса").encode("koi8-r"))
    async with opened() as admin:
        admin.allow(web.host, elsewhere.host)
        source = await admin.add(site)
        assert await words(admin) == "bound grey old red shy sly лиса"
        assert (source.failed, source.last_sync.warning) == (0, "")
        assert not {"/docs/private.html", "/blog.html", "/docs/logo.png"} & set(web.paths())
        urls = {each.id: each.url for each in await admin.retrieval.listed()}
        assert urls[f"{web.host}/docs/b/index.html"] == f"{web.url}/docs/b/"

        assert counts(await admin.sync(source)) == {}
        downloaded = set(web.paths(200)) - {"/robots.txt", "/docs/", "/docs/draft.html"}
        assert downloaded == {"/docs/old.php"}  # which has no ETag


async def test_a_sitemap_says_which_pages(opened, site, web, elsewhere):
    pages = sitemap("urlset", f"{web.url}/docs/a.html", f"{elsewhere.url}/b.html")
    parts = (f"{web.url}/one.xml.gz", f"{web.url}/two.xml", f"{elsewhere.url}/three.xml")
    site.put(
        {
            "map.xml": sitemap("sitemapindex", *parts, f"{web.url}/map.xml"),
            "one.xml.gz": gzip.compress(pages.encode()),
            "two.xml": sitemap("urlset", f"{web.url}/docs/c.html"),
            "docs/c.html": page("shy", "/terms.txt"),
            "terms.txt": "The fox is bound.",
        }
    )
    async with opened() as admin:
        admin.allow(web.host, elsewhere.host)
        source = await admin.add(site, address=f"{web.url}/map.xml")
        assert await words(admin) == "bound grey shy"
        site.put({"one.xml.gz": None})
        assert counts(await admin.sync(source)) == {"missing": 1}


async def test_a_site_in_trouble_loses_and_gains_nothing(opened, site, web, elsewhere):
    troubles = [
        ({"/docs/a.html": (500, {}, b"")}, "docs/a.html could not be read"),
        ({"/docs/a.html": SIGN_IN}, "docs/a.html could not be read"),
        ({"/docs/a.html": (302, {"Location": elsewhere.url}, b"")}, "docs/a.html could not be"),
        (
            {"/docs/": (200, HTML, page("being mended").encode())},
            "4 of its 5 files seem to be gone",
        ),
        ({"/docs/": SIGN_IN}, "asks to sign in"),
        ({"*": (302, {"Location": elsewhere.url}, b"")}, "another site"),
        ({"/robots.txt": (503, {}, b"")}, "robots.txt cannot be read"),
        ({"/robots.txt": (200, {}, b"User-agent: ponder\nDisallow: /")}, "robots.txt does not let"),
    ]
    async with opened() as admin:
        admin.allow(web.host, elsewhere.host)
        source = await admin.add(site)
        for web.replies, said in troubles:
            sync = (await admin.sync(source)).last_sync
            assert said in sync.warning + sync.error
            assert await words(admin) == "grey old red shy sly"

        web.replies = {}
        source = await admin.synced(await admin.change(source, max_pages=4))
        assert "limit of 4 pages" in source.last_sync.warning
        assert (source.documents, reasons(source.failures)) == (5, {})
        assert counts(await admin.sync(source, drop_missing=True)) == {"dropped": 1}
        with pytest.raises(FailedPrecondition, match="404 Not Found"):
            await admin.add(site, address=f"{web.url}/typo")

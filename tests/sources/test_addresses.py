"""What people paste, and what is made of it. Nothing is reached."""

from pathlib import Path

import pytest

from ponder.codec import to_json
from ponder.errors import InvalidInput, PermissionDenied
from ponder.settings import Settings
from ponder.v1.answer_pb2 import Citation
from ponder_cli.terminal import source_of
from ponder_retrieval.sources import forges
from ponder_retrieval.sources.addresses import Location, root_of, understood
from ponder_retrieval.sources.overlaps import check_apart
from ponder_retrieval.sources.reach import Reach
from tests.support.sources import request_for

HUB = "https://github.com/acme/book"


def read(address, **given):
    source = to_json(understood(request_for(address, **given))[0])
    fields = ("kind", "address", "branch", "folder", "endpoint")
    return " ".join(source[name] for name in fields if name in source)


@pytest.mark.parametrize(
    ("pasted", "meant"),
    [
        (' "/srv/docs/../notes/" ', "folder /srv/notes"),
        ("file:///srv/my%20notes", "folder /srv/my notes"),
        ("/srv/book.git/", "git /srv/book.git"),
        ("/srv/book/.git", "git /srv/book"),
        (f"{HUB}/", f"git {HUB}.git"),
        ("github.com/acme/book?tab=readme#top", f"git {HUB}.git"),
        (f"{HUB}/tree/v2/user%20docs/en", f"git {HUB}.git v2 user docs/en"),
        (f"{HUB}/wiki", f"git {HUB}.wiki.git"),
        ("https://git.acme.test/a/b/c/-/tree/main", "git https://git.acme.test/a/b/c.git main"),
        ("https://codeberg.org/a/b/src/branch/x/y", "git https://codeberg.org/a/b.git x y"),
        ("git@github.com:acme/book.git", "git git@github.com:acme/book.git"),
        ("git@10.0.0.1:22/book", "git git@10.0.0.1:22/book"),
        ("git+ssh://git@Forge.test:22/book/", "git ssh://git@forge.test/book"),
        ("docs.acme.test", "website https://docs.acme.test/"),
        ("HTTPS://bücher.test:443/a b?page=2#x", "website https://xn--bcher-kva.test/a%20b?page=2"),
        ("s3://pail/q&a #1/", "s3 s3://pail/q&a #1"),
        ("https://pail.s3.eu-west-1.amazonaws.com/docs/", "s3 s3://pail/docs"),
        ("davs://files.test/a/", "webdav https://files.test/a"),
        ("https://nc.test/remote.php/dav/files/a", "webdav https://nc.test/remote.php/dav/files/a"),
        ("sftp://ada@[::1]:2222/srv/", "sftp sftp://ada@[::1]:2222/srv"),
    ],
)
def test_an_address_is_understood(pasted, meant):
    assert read(pasted) == meant


def test_the_options_settle_what_an_address_leaves_open():
    assert read("~/Docs") == f"folder {Path.home()}/Docs"
    assert read("/srv/book", branch="dev") == "git /srv/book dev"
    assert read(f"{HUB}/issues", kind="website") == f"website {HUB}/issues"
    assert read("ada@host:/srv/docs", kind="sftp") == "sftp sftp://ada@host/srv/docs"
    assert read("http://minio:9000/pail/a", kind="s3") == "s3 s3://pail/a http://minio:9000"


@pytest.mark.parametrize(
    ("pasted", "given", "complaint"),
    [
        ("", {}, "no address"),
        ("notes", {}, "absolute path"),
        ("ftp://files.test/a", {}, "no address"),
        ("ext::sh -c touch% made", {"kind": "git"}, "no address"),
        ("ssh://-oProxyCommand=x/a", {}, "no address"),
        ("git@host:--upload-pack=x", {}, "no address"),
        ("https://ada:hunter/2@files.test/a", {}, "Percent-encode"),
        ("https://files.test/?access_token=hunter", {}, "key in its query"),
        ("ada@host:docs", {}, "may be a repository or a folder"),
        (f"{HUB}/blob/main/README.md", {}, "not of a repository"),
        ("https://github.com/acme", {}, "not of a repository"),
        (f"{HUB}/tree/main", {"branch": "dev"}, "names a branch already"),
        (HUB, {"branch": "--upload-pack=x"}, "name of a branch"),
        (HUB, {"folder": "../x"}, "repository's top"),
        ("s3://pail", {"kind": "git"}, "cannot be of the kind"),
        ("s3://pail", {"endpoint": "https://ada:hunter@minio"}, "no credentials"),
        ("/srv/docs", {"endpoint": "minio"}, "Only S3"),
    ],
)
def test_what_is_unclear_is_refused_and_never_repeated(pasted, given, complaint):
    with pytest.raises(InvalidInput, match=complaint) as refusal:
        read(pasted, **given)
    assert "hunter" not in str(refusal.value)


def test_a_login_is_taken_out_of_an_address():
    source, login = understood(request_for("https://ada:a%2Fb@c@github.com/acme/book"))
    assert (source.address, login.user, login.password) == (f"{HUB}.git", "ada", "a/b@c")
    assert root_of(source) == "github.com/acme/book/"


def test_a_file_is_linked_at_its_commit_where_the_forge_is_known():
    def page(site):
        return forges.file_page(site, "/acme/book.git", "1f0c", "a b#.md").removeprefix(site)

    assert page("https://github.com") == "/acme/book/blob/1f0c/a%20b%23.md"
    assert page("https://gitlab.acme.test") == "/acme/book/-/blob/1f0c/a%20b%23.md"
    assert page("https://git.acme.test") == ""


@pytest.mark.parametrize(
    ("url", "is_allowed"),
    [
        ("https://docs.test/", True),
        ("sftp://DOCS.test:22/", True),
        ("http://a.b.acme.test/", True),
        ("http://minio:9000/", True),
        ("https://only-tls.test/", True),
        ("http://only-tls.test/", False),
        ("https://docs.test:8443/", False),
        ("https://minio/", False),
        ("https://acme.test/", False),
        ("https://notacme.test/", False),
        ("https://docs.test.other.test/", False),
        ("https://docs.test@other.test/", False),
    ],
)
def test_hosts_are_allowed_by_name_and_port(url, is_allowed):
    hosts = "docs.test, *.acme.test,minio:9000,only-tls.test:443"
    reach = Reach(Settings(ponder_source_hosts=hosts), "acme")
    if is_allowed:
        reach.check_host(Location.of(url))
    else:
        with pytest.raises(PermissionDenied):
            reach.check_host(Location.of(url))


def test_a_folder_is_allowed_by_where_it_really_is(tmp_path):
    for name in ("acme/in", "rival", "acme-too"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "acme/out").symlink_to(tmp_path / "rival")
    reach = Reach(Settings(ponder_source_folders=f"{tmp_path}/{{organisation}}"), "acme")
    for name in ("acme", "acme/in"):
        assert reach.checked_folder(tmp_path / name) == tmp_path / name
    for name in ("acme/out", "acme/../rival", "acme-too", ""):
        with pytest.raises(PermissionDenied):
            reach.checked_folder(tmp_path / name)
    with pytest.raises(PermissionDenied, match="run `ponder sources add '/my notes'`"):
        Reach(Settings(), "acme").checked_folder(Path("/my notes"))


def test_no_two_sources_of_a_collection_read_one_folder_of_a_repository_or_a_bucket():
    def check(*places):
        one, other = (understood(request_for(address))[0] for address in places)
        one.id = "one"
        check_apart(one, [other])

    check("s3://pail/docs", "s3://pail/docs-too")
    check(f"{HUB}/tree/main/docs", f"{HUB}/tree/next")
    for places in [("s3://pail/a/b", "s3://pail/a"), (f"{HUB}/tree/v2/a", f"{HUB}/tree/v2")]:
        with pytest.raises(InvalidInput, match="already part of"):
            check(*places)


@pytest.mark.parametrize("url", [f"{HUB}/blob/1f0c/a.md", "s3://pail/a.md", "javascript:go()"])
def test_a_terminal_shows_any_address_and_links_only_the_webs(url):
    shown = source_of(Citation(document_id="a.md", source="a.md", url=url, collection="default"))
    assert shown.plain == f"a.md  {url}"
    links = [span.style.link for span in shown.spans if not isinstance(span.style, str)]
    assert links == [url] * url.startswith("https")

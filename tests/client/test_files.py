"""Which of a folder's files are taken: on disk, and from the page's list of their names."""

import unicodedata

import pytest

from ponder.client.comparing import compare
from ponder.client.files import LEAVES_THE_FOLDER, find_files
from ponder.conventions.formats import MAX_FILE_BYTES, fingerprint_of
from ponder.errors import InvalidInput
from ponder.folders.credentials import HOLDS_CREDENTIALS, holds_credentials
from ponder.folders.sifting import sift
from ponder.v1.files_pb2 import HeldFile
from ponder.v1.http_pb2 import FolderListing

DATABASE = "production:\n  password: tr0ub4dor\n"
# In pieces, so that no scanner takes this file for a leak.
TOKEN = "ghp" + "_" + "r8Kq2Zw9" * 5
PRIVATE_KEY = "-----BEGIN RSA PRIVATE" + " KEY-----\n" + "MIIEow9B" * 8


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("Words.")


def write(folder, texts):
    make(folder, *texts)
    for name, text in texts.items():
        (folder / name).write_text(text)


def within(folder, paths):
    return {path.relative_to(folder).as_posix() for path in paths}


def test_a_working_folder_gives_its_own_files_once(tmp_path):
    team = tmp_path / "team"
    make(tmp_path, "outside.md")
    make(team, "Plan.DOCX", "src/app.py", "README", "old.doc", "logo.gif", ".git/a.md")
    make(
        team, "~$Plan.DOCX", "package-lock.json", "node_modules/a.js", "env/pyvenv.cfg", "env/a.py"
    )
    for link, target in {"up": tmp_path, "again": team / "src", "self": team / "self"}.items():
        (team / link).symlink_to(target)
    found = find_files([team])
    assert set(found.sizes) == {team / "Plan.DOCX", team / "README", team / "src/app.py"}
    assert "Save it as .docx" in found.skipped[team / "old.doc"]
    assert (found.passed_over, found.problems) == (1, {})


def test_a_site_built_by_sphinx_gives_each_page_once(tmp_path):
    names = ["usage.html", "_sources/usage.rst.txt", "_static/tabs.js", "genindex.html"]
    make(tmp_path / "site", *names, "searchindex.js")
    make(tmp_path / "other", *names)
    assert list(find_files([tmp_path / "site"]).sizes) == [tmp_path / "site/usage.html"]
    assert len(find_files([tmp_path / "other"]).sizes) == len(names)


def test_what_is_named_is_never_skipped(tmp_path):
    make(tmp_path, ".notes/a.md", "logo.gif", "vast.txt")
    with (tmp_path / "vast.txt").open("r+b") as vast:
        vast.truncate(MAX_FILE_BYTES + 1)
    found = find_files(tmp_path.iterdir())
    assert list(found.sizes) == [tmp_path / ".notes/a.md"]
    assert "cannot read .gif" in found.problems[tmp_path / "logo.gif"]
    assert "over the limit" in found.problems[tmp_path / "vast.txt"]


def test_ignore_files_hold_alike_on_disk_and_for_a_listing(tmp_path):
    app = tmp_path / "app"
    taken = {"a.md", "keep.log", "docs/build.md", "docs/b.log", "site/c.md", ".github/d.md"}
    left = {"a.log", "build/x.md", "docs/todo.md", "drafts/y.md", "venv/z.py", "credentials.json"}
    make(app, *taken, *left, "venv/pyvenv.cfg", "yarn.lock")
    ignores = {
        ".gitignore": "\ufeff*.log\r\n!keep.log\r\n/build/\r\nbad\\\r\nsite/\r\n",
        "docs/.gitignore": "!b.log\ntodo.md",
        ".ponderignore": "drafts/\n!site/\n!.github/\n!*.json\n",
    }
    write(app, ignores)

    found = find_files([app])
    assert within(app, found.sizes) == taken
    assert found.skipped[app / "build"] == ".gitignore lists it."
    assert found.skipped[app / "drafts"] == ".ponderignore lists it."

    names = within(tmp_path, (path for path in app.rglob("*") if path.is_file()))
    texts = {f"app/{name}": text for name, text in ignores.items()}
    sifted = sift(FolderListing(paths=names, ignore_files=texts))
    skipped = {tmp_path / each.path: each.reason for each in sifted.skipped}
    assert {p: why for p, why in skipped.items() if "ignore" not in p.name} == found.skipped


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_name_with_accents_is_ignored_however_it_was_saved(tmp_path, encoding, form):
    make(tmp_path, unicodedata.normalize(form, "Résumé.md"), "notes.md")
    (tmp_path / ".ponderignore").write_text("Résumé.md\r\n", encoding=encoding)
    assert within(tmp_path, find_files([tmp_path]).sizes) == {"notes.md"}


def test_a_repositorys_rules_reach_a_folder_in_it_unless_they_ignore_that_folder(tmp_path):
    write(tmp_path, {".git/info/exclude": "mine.md", ".gitignore": "*.yml\nbuild/"})
    make(tmp_path, "docs/a.md", "docs/db.yml", "docs/mine.md", "build/b.md")
    found = find_files([tmp_path / "docs", tmp_path / "build"])
    assert within(tmp_path, found.sizes) == {"docs/a.md", "build/b.md"}


def test_exclude_takes_the_patterns_of_an_ignore_file(tmp_path):
    make(tmp_path, "a.md", "b.txt", "old/c.md", "x/old/d.md")
    found = find_files([tmp_path], ["*.txt", "/old"])
    assert within(tmp_path, found.sizes) == {"a.md", "x/old/d.md"}
    with pytest.raises(InvalidInput, match="not a pattern"):
        find_files([tmp_path], ["bad\\"])


def test_a_link_brings_in_nothing_from_outside_and_nothing_that_is_skipped(tmp_path):
    team = tmp_path / "team"
    make(tmp_path, "home/diary.md", "team/a.md", "team/.private.md")
    links = {"out": "../home", "out.md": "../home/diary.md", "in.md": "a.md", "p.md": ".private.md"}
    for link, target in links.items():
        (team / link).symlink_to(target)
    (tmp_path / "way-in").symlink_to(team)
    for folder in (team, tmp_path / "way-in"):
        found = find_files([folder])
        assert within(folder, found.sizes) == {"a.md", "in.md"}
        assert (
            found.skipped[folder / "out"] == found.skipped[folder / "out.md"] == LEAVES_THE_FOLDER
        )


def test_a_file_with_credentials_is_taken_only_if_it_is_asked_for_by_name(tmp_path):
    files = dict.fromkeys(["database.yml", "config/demo.yml", "config/live.yml"], DATABASE)
    write(tmp_path, files | {".ponderignore": "!demo.yml\n!config/"})
    found = find_files([tmp_path])
    assert within(tmp_path, found.sizes) == {"config/demo.yml"}
    assert found.skipped[tmp_path / "database.yml"] == HOLDS_CREDENTIALS
    named = find_files([tmp_path, tmp_path / "database.yml"])
    assert named.with_credentials == [tmp_path / "database.yml"]
    assert within(tmp_path, named.skipped) == {"config/live.yml"}


@pytest.mark.parametrize(
    ("name", "text", "holds"),
    [
        ("database.yml", DATABASE, True),
        ("app.json", '{"user": "ada", "dbPassword": "swordfish"}', True),
        ("app.json", '{"password": "correct horse battery"}', True),
        ("app.ini", "[mail]\r\napi_key = 9f2c7d1e\r\n", True),
        ("pom.xml", "<password>swordfish</password>", True),
        ("settings.py", 'SECRET_KEY = "k3j5h2l9x7"', True),
        ("run.sh", "export DB=postgres://shop:tr0ub4dor@db/shop", True),
        ("logins.csv", "name,url,username,password\nBank,b.example,ada,x", True),
        ("logins.csv", "Our logins;;\r;;\rSite; User; Password\rBank; ada; swordfish", True),
        ("logins.csv", "Where,Who,How\nSite,User,Admin password\nBank,ada,tr0ub4dor", True),
        ("notes.md", f"Deploy with {TOKEN}.", True),
        ("key.txt", PRIVATE_KEY, True),
        ("database.yml", "password: s3cr3t-password", True),
        ("database.yml", "password: walrus-secret", True),
        ("database.yml", 'pass: "$un7!flower"', True),
        ("settings.py", "SECRET_KEY = 'insecure-k3$j(5h&2l)9x7'", True),
        ("app.json", '{"db": "Server=db;User=sa;Password=tr0ub4dor"}', True),
        ("config.json", '{"auths": {"registry": {"auth": "YWRhOnRyMHViNGRvcg9z"}}}', True),
        ("wp-config.php", "define('DB_PASSWORD', 'tr0ub4dor');", True),
        ("web.xml", '<add key="SmtpPassword" value="tr0ub4dor"/>', True),
        ("init.sql", "CREATE ROLE shop WITH PASSWORD 'tr0ub4dor';", True),
        ("Dockerfile", "ENV DB_PASSWORD=tr0ub4dor", True),
        ("call.sh", 'curl -H "Authorization: Bearer 9f2c7d1e9f2c7d1e55"', True),
        ("env.txt", "DB_HOST=db\r\nDB_PASSWORD=tr0ub4dor\r\n", True),
        ("server.md", "# Staging\n\n- user: ada\n- password: tr0ub4dor\n", True),
        ("secrets.md", "```\nstaging password: tr0ub4dor\n```", True),
        ("app.log", "Connecting to postgres://shop:tr0ub4dor@db/shop", True),
        ("users.jsonl", '{"name": "ada", "password": "tr0ub4dor"}', True),
        ("manual.md", "For example:\n\n```\npassword: hunter2\n```\n\n    pass: hunter2", False),
        ("passwords.md", "A password: at least 12 characters. Change it yearly.", False),
        ("form.py", 'FIELDS = ["password", "email"]\nsecret = hashlib.sha256(key)', False),
        ("run.sh", 'PASSWORD=$1\nSECRET="$S3_SECRET"\nDB=postgres://user:password@db', False),
        ("database.yml", "password: <%= ENV['PASSWORD'] %>\nsecret: ${SECRET}\ntoken:\n", False),
        ("de.json", '{"password": "Passwort", "newPassword": "Enter a new password"}', False),
        ("login.py", 'password = form.password\nPASSWORD = "password"\ntoken = "word1"', False),
        ("manual.md", "Set `password: hunter2`, and AKIAIOSFODNN7EXAMPLE as the key.", False),
        ("tickets.csv", "id,subject\n1,password", False),
        ("tickets.csv", "Tickets\nid,subject\n1,forgot password\n2,Office365", False),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_credentials_are_told_from_talk_of_them(name, text, holds, encoding):
    assert holds_credentials(name, text.encode(encoding)) == holds


def changes_in(folder, held):
    files = [
        HeldFile(path=f"{folder}/{name}", sha256=fingerprint_of(text.encode()))
        for name, text in held.items()
    ]
    return compare(files, find_files([folder]), [folder])


def test_an_edited_file_moves_with_its_folder_but_not_with_a_lookalike(tmp_path):
    old = {"old/a.md": "A", "old/b.md": "B", "old/c.md": "C"}
    unplugged = {"usb/LICENSE": "MIT", "usb/README": "Theirs", "usb/x.md": "X"}
    write(tmp_path, {"new/a.md": "A", "new/b.md": "B", "new/c.md": "Edited"})
    write(tmp_path, {"mine/LICENSE": "MIT", "mine/README": "Mine"})
    moves = changes_in(tmp_path, old | unplugged).moves
    expected = {f"new/{n}.md": f"old/{n}.md" for n in "abc"} | {"mine/LICENSE": "usb/LICENSE"}
    assert moves == {f"{tmp_path}/{new}": f"{tmp_path}/{old}" for new, old in expected.items()}


def test_a_drive_within_a_folder_is_missed_though_most_of_the_folder_is_there(tmp_path):
    write(tmp_path, here := {f"{n}.md": f"Here {n}" for n in range(20)})
    away = {f"usb/{n}.md": f"Away {n}" for n in range(10)} | {"tidied/a.md": "Deleted"}
    away |= {"mount/a.md": "One", "mount/b.md": "Two", "tidied/b.md": "Deleted too"}
    (tmp_path / "mount").mkdir()
    emptied = changes_in(tmp_path, here | away).emptied
    assert emptied == {f"{tmp_path}/usb/": (10, 10), f"{tmp_path}/mount/": (2, 2)}

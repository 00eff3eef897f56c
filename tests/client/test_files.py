from ponder.client.files import find_files
from ponder.conventions.formats import MAX_FILE_BYTES


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("Words.")


def test_a_working_folder_gives_its_own_files_once(tmp_path):
    team = tmp_path / "team"
    make(tmp_path, "outside.md")
    make(team, "Plan.DOCX", "src/app.py", "README", "old.doc", "logo.png", ".git/a.md")
    make(
        team, "~$Plan.DOCX", "package-lock.json", "node_modules/a.js", "env/pyvenv.cfg", "env/a.py"
    )
    for link, target in {"up": tmp_path, "again": team / "src", "self": team / "self"}.items():
        (team / link).symlink_to(target)
    found = find_files([team])
    assert set(found.sizes) == {team / "Plan.DOCX", team / "README", team / "src/app.py"}
    assert "Save it as .docx" in found.unsupported[team / "old.doc"]
    assert (found.passed_over, found.problems) == (1, {})


def test_a_site_built_by_sphinx_gives_each_page_once(tmp_path):
    names = ["usage.html", "_sources/usage.rst.txt", "_static/tabs.js", "genindex.html"]
    make(tmp_path / "site", *names, "searchindex.js")
    make(tmp_path / "other", *names)
    assert list(find_files([tmp_path / "site"]).sizes) == [tmp_path / "site/usage.html"]
    assert len(find_files([tmp_path / "other"]).sizes) == len(names)


def test_what_is_named_is_never_skipped(tmp_path):
    make(tmp_path, ".notes/a.md", "logo.png", "vast.txt")
    with (tmp_path / "vast.txt").open("r+b") as vast:
        vast.truncate(MAX_FILE_BYTES + 1)
    found = find_files(tmp_path.iterdir())
    assert list(found.sizes) == [tmp_path / ".notes/a.md"]
    assert "cannot read .png" in found.problems[tmp_path / "logo.png"]
    assert "over the limit" in found.problems[tmp_path / "vast.txt"]

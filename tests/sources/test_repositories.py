"""Branches, folders and force-pushes, and that nothing of a repository's is run."""

import pytest

from ponder.errors import FailedPrecondition, InvalidInput, NotFound, PermissionDenied
from ponder_retrieval.sources import forges
from ponder_retrieval.sources.kinds import git_command, trees
from tests.support.places import Repository, git_over_ssh, key_pair
from tests.support.sources import counts, reasons

RED, GREY, SLY = "The fox is red.", "The fox is grey.", "The fox is sly."


async def test_a_folder_of_a_branch_is_followed_through_a_force_push(opened, web, monkeypatch):
    monkeypatch.setitem(forges._FILE_PAGES, "127.0.0.1", "-/blob")
    book = Repository(web.root / "a/book.git", web.host, address=f"{web.url}/a/book.git")
    book.put({"docs/a.md": RED, "outside.md": GREY, ".ponderignore": "docs/private.md"})
    book.git("switch", "--create", "release/2")
    (book.path / "docs/link.md").symlink_to("../outside.md")
    pointer = "version https://git-lfs.github.com/spec/v1\n"
    book.put({"docs/b.md": GREY, "docs/private.md": SLY, "docs/big.pdf": pointer})
    async with opened() as admin:
        admin.allow(web.host)
        source = await admin.add(book, address=f"{web.url}/a/book/-/tree/release/2/docs")
        assert await admin.texts() == [GREY, RED]
        assert set(reasons(source.skips)) == {"link.md", "private.md", "big.pdf"}
        link = f"{web.url}/a/book/-/blob/{book.git('rev-parse', 'HEAD')}/docs/a.md"
        assert link in {each.url for each in (await admin.retrieval.search()).results}

        web.paths()
        await admin.sync(source)
        assert len(web.paths()) == 2  # It asks only what the branch is at.
        book.put({"docs/b.md": SLY}, "--amend")
        assert counts(await admin.sync(source)) == {"replaced": 1}
        assert await admin.texts() == [RED, SLY]

        book.git("branch", "--move", "release/3")
        assert "no branch" in (await admin.sync(source)).last_sync.error
        with pytest.raises(NotFound, match="no branch or tag named 'typo'"):
            await admin.add(book, branch="typo")


async def test_nothing_of_a_repositorys_is_run(opened, folder, tmp_path):
    book, ran = Repository(folder.path), tmp_path / "ran"
    book.put({"a.md": RED, ".gitattributes": "* filter=x diff=x"})
    (script := book.path / ".git/hooks/reference-transaction").write_text(f"#!/bin/sh\n>{ran}\n")
    script.chmod(0o755)
    for name in (
        "core.fsmonitor",
        "filter.x.smudge",
        "uploadpack.packObjectsHook",
        "diff.x.textconv",
    ):
        book.git("config", name, str(script))
    async with opened() as admin:
        assert (await admin.add(book, as_owner=True)).documents == 1
    assert not ran.exists()


async def test_a_repository_cannot_point_out_of_the_allowed_folders(opened, folder, tmp_path):
    private = Repository(tmp_path / "private").put({"a.md": RED})
    private.git("worktree", "add", folder.path / "worktree")
    private.git("clone", "--shared", ".", folder.path / "shared")
    (folder.path / "linked").mkdir()
    (folder.path / "linked/.git").symlink_to(private.path / ".git")
    private.git("clone", ".", folder.path / "relayed")
    (objects := folder.path / "relayed/.git/objects").rename(relay := folder.path / "relay")
    objects.symlink_to(relay)
    (relay / "pack").rmdir()
    (relay / "pack").symlink_to(private.path / ".git/objects/pack")
    async with opened() as admin:
        for name in ("worktree", "shared", "linked", "relayed"):
            with pytest.raises(PermissionDenied, match="another folder"):
                await admin.add(private, address=f"{folder.path}/{name}")
        assert (
            await admin.add(private, address=f"{folder.path}/worktree", as_owner=True)
        ).documents


async def test_over_ssh_both_ends_prove_themselves(opened, tmp_path, monkeypatch):
    async def run(git, *arguments, run=git_command.Git.run, **options):
        await run(git, *arguments, **options)
        left.update(each.name for each in git._scratch.iterdir())

    left = set()
    monkeypatch.setattr(git_command.Git, "run", run)
    (host_private, host_key), (private, public), (wrong, wrong_public) = (key_pair() for _ in "abc")
    (tmp_path / "host_key").write_text(host_private)
    book = Repository(tmp_path / "book").put({"a.md": RED})
    with git_over_ssh(str(tmp_path / "host_key"), public) as port:
        book.given = {"address": f"ssh://git@127.0.0.1:{port}{book.path}"}
        async with opened() as admin:
            admin.allow(f"127.0.0.1:{port}")
            with pytest.raises(InvalidInput, match="needs a private key"):
                await admin.add(book, host_key=host_key)
            with pytest.raises(FailedPrecondition, match="Give its host key"):
                await admin.add(book, host_key=wrong_public, private_key=private)
            with pytest.raises(FailedPrecondition, match="Give a private key that it knows"):
                await admin.add(book, host_key=host_key, private_key=wrong)
            pasted = private.replace("\n", "\r\n").strip()
            await admin.add(book, host_key=f"# a remark\nhost {host_key}", private_key=pasted)
            assert await admin.texts() == [RED]
    assert left == {"errors", "known_hosts", "repository"}  # and no key, for a crash to leave


async def test_a_tag_is_fetched_once(opened, web):
    book = Repository(web.root / "book.git", address=f"{web.url}/book.git").put({"a.md": RED})
    book.git("tag", "--message=The first", "v1")
    async with opened() as admin:
        admin.allow(web.host)
        source = await admin.add(book, branch="v1")
        web.paths()
        assert (await admin.sync(source)).documents == 1
        assert len(web.paths()) == 2


async def test_a_listing_has_an_end(opened, folder, monkeypatch):
    book = Repository(folder.path).put({"a.md": RED, "in/b.md": GREY})
    async with opened() as admin:
        monkeypatch.setattr(trees, "_MOST_NAMES", 2)
        source = await admin.add(book)
        assert (source.documents, "limit of 2 names" in source.last_sync.warning) == (1, True)
        monkeypatch.setattr(git_command, "_LONGEST_OUTPUT", 150)
        assert "too many files" in (await admin.sync(source)).last_sync.error

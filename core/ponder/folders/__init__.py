"""Which of a folder's files are indexed. The command, the client and the page all go by this.

These are skipped, each with its reason:

- What `--exclude`, a `.ponderignore` or a `.gitignore` lists, in git's syntax. `.ponderignore`
  wins. In a repository, the command and the client also read those above the folder, and
  `.git/info/exclude`.
- Settings, tables and `.txt` files that are named for credentials, such as `secrets.yaml`, and
  tables with a `password` column.
- Text whose first MiB holds a private key, or a token of AWS, GitHub, GitLab, Slack, Stripe,
  OpenAI, Anthropic, Google, npm, PyPI or Hugging Face.
- Settings, code, logs and notes such as `secrets.md` that hold a literal password, secret or API
  key, and other prose with a line outside code blocks that only sets one.
- Links that lead out of the named folders, to something skipped, or nowhere.
- Hidden files and folders.
- What programs make: lock files, minified code, `node_modules`, virtual environments, build caches,
  and the sources, scripts and indexes of a site built by Sphinx.

A path that is named or picked on its own is never skipped. A `.ponderignore` line that spells a
name out, such as `!demo.yml` or `!.github/`, also takes it in, unless it is a link.
"""

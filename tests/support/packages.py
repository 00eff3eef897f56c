"""Makes the files of Office and LibreOffice from scraps of their XML, and reads them."""

import io
import zipfile

from ponder_retrieval.reading import read_file

_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_OPEN = "urn:oasis:names:tc:opendocument:xmlns"
_OPEN_NAMES = ("office", "style", "text", "table", "form", "presentation", "fo", "svg")
_OPEN_SPACES = " ".join(f'xmlns:{name}="{_OPEN}:{name}:1.0"' for name in _OPEN_NAMES)


def zipped(parts):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return saved.getvalue()


def links(**targets):
    """Each is named for its kind."""
    listed = (
        f'<Relationship Id="{kind}" Type="{_OFFICE}/{kind}" Target="{target}"/>'
        for kind, target in targets.items()
    )
    return f"<Relationships>{''.join(listed)}</Relationships>"


def word_file(body, **parts):
    """The reader goes by local names, so these have no namespaces."""
    return zipped(
        {
            "_rels/.rels": links(officeDocument="document.xml"),
            "_rels/document.xml.rels": links(**{kind: kind for kind in parts}),
            "document.xml": f"<document><body>{body}</body></document>",
            **parts,
        }
    )


def open_file(body, styles="", masters="", kind="text", parts=()):
    def part(inner):
        spaces = f'{_OPEN_SPACES} xmlns:draw="{_OPEN}:drawing:1.0"'
        return f"<office:document {spaces}>{inner}</office:document>"

    return zipped(
        {
            "content.xml": part(
                f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
            ),
            "styles.xml": part(
                f"<office:styles>{styles}</office:styles>"
                f"<office:master-styles>{masters}</office:master-styles>"
            ),
            **dict(parts),
        }
    )


def read_one(name, content):
    [document] = read_file(name, content)
    return document

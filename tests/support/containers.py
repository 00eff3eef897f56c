"""Archives and mail with files inside."""

import io
import zipfile
from email.message import EmailMessage


def zipped(files, method=zipfile.ZIP_DEFLATED):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return saved.getvalue()


def message(subject, body, attachments=()):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "Ada Lind <ada@example.com>", subject
    mail["Date"] = "Tue, 05 Mar 2024 09:14:00 +0000"
    mail.set_content(body)
    for name, text in dict(attachments).items():
        mail.add_attachment(text.encode(), "application", "octet-stream", filename=name)
    return mail.as_bytes()


def mailbox(*messages):
    return b"".join(b"From ada Tue Mar  5 09:14:00 2024\n" + each + b"\n" for each in messages)

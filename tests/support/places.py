"""A place of each kind that a source can be, each behind a real server on loopback."""

import hashlib
import mimetypes
import os
import shlex
import shutil
import socket
import subprocess
import threading
from base64 import b64encode
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from cryptography.hazmat.primitives import serialization as keys
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.support.processes import Process, free_port
from tests.support.programs import from_conda_forge, on_path

USER, PASSWORD = "ada", "tr0ub4dor-and-3"
LOGIN = {"user": USER, "password": PASSWORD}
BASIC = f"Basic {b64encode(f'{USER}:{PASSWORD}'.encode()).decode()}"
_LONG_AGO = iter(range(10**9, 2 * 10**9, 10))


class Folder:
    """`given` is what adds it as a source, and `host` what must be allowed for that."""

    def __init__(self, path, host="", **given):
        self.path, self.host = path, host
        self.given = given or {"address": str(path)}
        path.mkdir(parents=True, exist_ok=True)

    def put(self, files):
        """Texts or bytes by path. None deletes."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            os.utime(path, (next(_LONG_AGO),) * 2)
        return self


class Repository(Folder):
    def __init__(self, path, host="", **given):
        super().__init__(path, host, **given or {"address": str(path), "kind": "git"})
        self.git("init", "--initial-branch=main")
        self.git("config", "uploadpack.allowFilter", "true")

    def git(self, *arguments):
        plain = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        command = ["git", "-C", self.path, *author, *arguments]
        return subprocess.check_output(
            command, env=plain, text=True, stderr=subprocess.STDOUT
        ).strip()

    def put(self, files, *options):
        super().put(files)
        self.git("add", "--all", "--force")
        self.git("commit", "--allow-empty", "--message=A change", *options)
        return self


def key_pair():
    """The text of a private key's file, and of a public one's."""
    key = Ed25519PrivateKey.generate()
    private = key.private_bytes(keys.Encoding.PEM, keys.PrivateFormat.OpenSSH, keys.NoEncryption())
    public = key.public_key().public_bytes(keys.Encoding.OpenSSH, keys.PublicFormat.OpenSSH)
    return private.decode(), public.decode()


class Storage(Process):
    """rclone, serving a folder as `s3`, `webdav` or `sftp`."""

    def __init__(self, kind, folder, host=None):
        self.kind, self.root = kind, folder / "served"
        self.host = host or f"127.0.0.1:{free_port()}"
        self.root.mkdir()
        private, self.host_key = key_pair()
        (folder / "host_key").write_text(private)
        self.users_key, public = key_pair()
        (folder / "users").write_text(public)
        login = ["--user", USER, "--pass", PASSWORD]
        options = {
            "s3": ["--auth-key", f"{USER},{PASSWORD}"],
            "webdav": login,
            "sftp": [*login, "--key", folder / "host_key", "--authorized-keys", folder / "users"],
        }[kind]
        rclone = on_path("rclone") or from_conda_forge("rclone", "rclone") / "rclone"
        command = [rclone, "serve", kind, self.root, "--addr", self.host, "--dir-cache-time", "0s"]
        super().__init__([*command, *options], folder, {"HOME": str(folder), "PATH": os.defpath})
        self.wait_for_output("(?i)start.*127.0.0.1|listening")

    def place(self, name):
        given = {
            "s3": {"address": f"s3://{name}/docs", "endpoint": f"http://{self.host}"},
            "webdav": {"address": f"dav://{self.host}/{name}/docs"},
            "sftp": {"address": f"sftp://{self.host}/{name}/docs", "host_key": self.host_key},
        }[self.kind]
        place = Folder(self.root / name / "docs", self.host, **given, **LOGIN)
        place.users_key = self.users_key
        return place


class WebServer:
    """Serves a folder's files with their ETags, and its repositories by git's own backend.

    `replies` overrides a path's, or with "*" every path's, as (status, headers, body).
    """

    def __init__(self, root, *, port=0):
        self.root, self.login, self.replies, self.requests = root, None, {}, []
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                status, headers, body = outer._reply_to(self)
                outer.requests.append((self.path, status, self.headers))
                self.send_response(status)
                for name, value in {**headers, "Content-Length": len(body)}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            do_POST = do_PROPFIND = do_HEAD = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.host}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def paths(self, status=None):
        """Those asked for since the last call."""
        asked, self.requests = self.requests, []
        return [path for path, answered, _ in asked if status in (None, answered)]

    def _reply_to(self, request):
        path, _, query = request.path.partition("?")
        sent = request.rfile.read(int(request.headers.get("Content-Length", 0)))
        if self.login and request.headers["Authorization"] != self.login:
            return 401, {"WWW-Authenticate": 'Basic realm="files"'}, b""
        if reply := self.replies.get(path) or self.replies.get("*"):
            return reply
        if ".git/" in path:
            return self._from_git(request, path, query, sent)
        file = self.root / unquote(path).lstrip("/")
        if file.is_dir() and not path.endswith("/"):
            return 301, {"Location": f"{path}/"}, b""
        if not (file := file / "index.html" if file.is_dir() else file).is_file():
            return 404, {}, b""
        tag = f'"{hashlib.sha256(file.read_bytes()).hexdigest()}"'
        if request.headers["If-None-Match"] == tag:
            return 304, {}, b""
        kind = mimetypes.guess_type(file)[0] or "application/octet-stream"
        return 200, {"ETag": tag, "Content-Type": kind}, file.read_bytes()

    def _from_git(self, request, path, query, sent):
        named = {"CONTENT_TYPE": "Content-Type", "GIT_PROTOCOL": "Git-Protocol"}
        named["HTTP_CONTENT_ENCODING"] = "Content-Encoding"
        variables = {name: request.headers.get(header, "") for name, header in named.items()}
        variables |= {"PATH": os.environ["PATH"], "GIT_PROJECT_ROOT": str(self.root)}
        variables |= {"REQUEST_METHOD": request.command, "PATH_INFO": path, "QUERY_STRING": query}
        variables["GIT_HTTP_EXPORT_ALL"] = "1"
        ran = subprocess.run(
            ["git", "http-backend"], env=variables, input=sent, capture_output=True
        )
        head, _, body = ran.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(headers.pop("Status", "200")[:3]), headers, body


class Website(Folder):
    """Its front page links to all that it is given."""

    def put(self, files):
        super().put(files)
        found = sorted(p.relative_to(self.path).as_posix() for p in self.path.rglob("*.*"))
        links = "".join(f'<a href="{name}"></a>' for name in found if name != "index.html")
        (self.path / "index.html").write_text(f'<meta name="robots" content="noindex">{links}')
        return self


@contextmanager
def git_over_ssh(host_key_file, public_key):
    """Yields its port. OpenSSH's server would need root and an account of its own."""
    import paramiko

    class Shell(paramiko.ServerInterface):
        def get_allowed_auths(self, username):
            return "publickey"

        def check_auth_publickey(self, username, key):
            return (
                paramiko.AUTH_SUCCESSFUL if key.get_base64() in public_key else paramiko.AUTH_FAILED
            )

        def check_channel_request(self, kind, channel_id):
            return paramiko.OPEN_SUCCEEDED

        def check_channel_exec_request(self, channel, command):
            threading.Thread(target=upload_pack, args=[channel, command], daemon=True).start()
            return True

    def upload_pack(channel, command):
        pipe, path = subprocess.PIPE, shlex.split(command.decode())[1]
        variables = {"PATH": os.environ["PATH"], "GIT_PROTOCOL": "version=2"}
        git = subprocess.Popen(
            ["git", "upload-pack", path], 0, stdin=pipe, stdout=pipe, env=variables
        )

        def feed():
            with suppress(OSError), git.stdin:
                while part := channel.recv(2**16):
                    git.stdin.write(part)

        threading.Thread(target=feed, daemon=True).start()
        with git.stdout:
            while part := git.stdout.read(2**16):
                channel.sendall(part)
        channel.send_exit_status(git.wait())
        channel.close()

    def serve():
        with suppress(OSError):
            while True:
                transport = paramiko.Transport(listener.accept()[0])
                transport.add_server_key(paramiko.Ed25519Key(filename=host_key_file))
                transport.start_server(threading.Event(), Shell())

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1]
        listener.shutdown(socket.SHUT_RDWR)

"""A network between a client and a server, whose connections a test can cut."""

import socket
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


class Relay:
    def __init__(self, url):
        self.requests = b""  # All that clients have sent.
        self._target = (urlsplit(url).hostname, urlsplit(url).port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._open, self._is_down = [], False
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._open.append(self._listener)
        self.cut()

    def cut(self):
        connections, self._open = self._open, []
        for connection in connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
            connection.close()

    @contextmanager
    def down(self):
        """Cuts every connection, and each new one too."""
        self._is_down = True
        self.cut()
        try:
            yield
        finally:
            self._is_down = False

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                if self._is_down:
                    client.close()
                    continue
                server = socket.create_connection(self._target)
                self._open += [client, server]
                for ends in ((client, server, True), (server, client, False)):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, sink, recorded):
        with suppress(OSError):
            while data := source.recv(65536):
                self.requests += data if recorded else b""
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

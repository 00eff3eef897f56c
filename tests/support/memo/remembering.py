"""Keeps local models' outputs in a file. A model sees one text at a time, so no result changes."""

import functools
import hashlib
import pickle
import sqlite3
import threading
from types import SimpleNamespace

FILE_VARIABLE = "REMEMBERED_READINGS"
GENERATIVE_TASKS = ["_read", "_vouch", "_check", "_affirm", "_decide", "_deduce"]


def remember(path, methods_by_kind):
    """From now on, each of these methods is run once for a model and an input."""
    database = sqlite3.connect(path, check_same_thread=False, isolation_level=None, timeout=60)
    database.executescript(
        "PRAGMA synchronous = OFF;"
        "CREATE TABLE IF NOT EXISTS outputs (key BLOB PRIMARY KEY, value BLOB)"
    )
    lock = threading.Lock()

    def remembering(infer):
        def recall(model, given):
            asked = repr((model.name, infer.__name__, given)).encode()
            key = hashlib.md5(asked, usedforsecurity=False).digest()
            with lock:
                row = database.execute("SELECT value FROM outputs WHERE key = ?", [key]).fetchone()
            if row:
                return pickle.loads(row[0])
            output = infer(model, given)
            with lock:
                database.execute("REPLACE INTO outputs VALUES (?, ?)", [key, pickle.dumps(output)])
            return output

        return recall

    for kind, methods in methods_by_kind.items():
        for method in methods:
            setattr(kind, method, remembering(getattr(kind, method)))


def spare_the_generative_reader(module, path):
    """It reads each prompt once, and a process loads its weights only for a new prompt."""
    remember(path, {module.GenerativeReader: GENERATIVE_TASKS})
    real = module.ctranslate2

    def translator(*arguments, **options):
        load = functools.cache(lambda: real.Translator(*arguments, **options))
        lock = threading.Lock()

        def translate_batch(*arguments, **options):
            with lock:
                model = load()
            return model.translate_batch(*arguments, **options)

        return SimpleNamespace(translate_batch=translate_batch)

    module.ctranslate2 = SimpleNamespace(**vars(real) | {"Translator": translator})

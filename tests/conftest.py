import gc
import os
import re
import shutil
import subprocess
import sys
import threading
import uuid
import warnings
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import jupytext
import matplotlib
import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

from reprobook import cli, paths

matplotlib.use("agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
# Hypothesis also draws literals from whatever local code is imported, which differs with the order
# of the tests. It has no setting against that.
providers.is_local_module_file = lambda _: False

TOY = Path(__file__).parent / "toy"


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Spare the garbage collector the libraries' millions of objects, which live to the end."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    """No test reads the user's run store or downloads data."""
    # A numbered folder would list the thousands before it.
    cache = tmp_path_factory.mktemp(f"cache-{uuid.uuid4().hex[:12]}", numbered=False)
    monkeypatch.setenv("REPROBOOK_CACHE", str(cache))
    monkeypatch.setenv("REPROBOOK_OFFLINE", "1")
    monkeypatch.setenv("REPROBOOK_PROGRESS", "0")
    monkeypatch.delenv("REPROBOOK_SCHEDULER", raising=False)


@pytest.fixture
def command(monkeypatch, capsys):
    """Run `reprobook` in this process, for its exit code and what it prints."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["reprobook", *map(str, arguments)])
        with warnings.catch_warnings(), pytest.raises(SystemExit) as stop:
            cli.main()
        printed = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code, out=printed.out, err=printed.err)

    return run


class Checkout:
    """A clone of the frame whose one chapter is `toy`, driven through the real command."""

    def __init__(self, root):
        self.root = root
        self.notebook = root / "book/chapters/toy.ipynb"
        self.results = root / "data/results/toy"

    @property
    def environment(self):
        env = {
            **os.environ,
            "PYTHONPATH": str(self.root / "src"),
            "REPROBOOK_CACHE": str(self.root / ".cache"),
        }
        env.pop("MPLBACKEND", None)
        return env

    def python(self, *arguments, check=True):
        command, env = [sys.executable, *map(str, arguments)], self.environment
        done = subprocess.run(command, cwd=self.root, env=env, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    def run(self, *arguments):
        return self.python("-m", "reprobook", *arguments)

    def refusal(self, *arguments):
        """The message of a command that must fail, and without a traceback."""
        done = self.python("-m", "reprobook", *arguments, check=False)
        assert done.returncode != 0, done.stdout
        assert "Traceback" not in done.stderr
        return done.stderr

    def edit(self, file, old, new, commit=True):
        path = self.root / "src/reprobook/papers/toy" / file
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
        shutil.rmtree(path.parent / "__pycache__", ignore_errors=True)
        if commit:
            self.commit()

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=self.root, text=True)

    def commit(self):
        for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "step"]):
            self.git(*arguments)


@pytest.fixture(scope="session")
def published_toy(tmp_path_factory):
    """The toy book, published. Read it; `toy` gives a copy to change."""
    root = tmp_path_factory.mktemp("toy")
    papers = root / "src/reprobook/papers"
    shutil.copytree(paths.PACKAGE, papers.parent, ignore=shutil.ignore_patterns("papers"))
    shutil.copytree(TOY / "package", papers / "toy")
    (papers / "__init__.py").touch()
    shutil.copytree(paths.root() / "book/_static", root / "book/_static")
    shutil.copy(paths.root() / ".gitignore", root)
    config = (paths.root() / "_config.yml").read_text()
    texts = {
        "_config.yml": re.sub(r"(?m)^  url: .*$", '  url: ""', config),
        "_toc.yml": "format: jb-book\nroot: book/index\nparts:\n- caption: Chapters\n  chapters:\n"
        "  - file: book/chapters/toy\n",
        "book/index.md": "# Toy\n\n```{scoreboard}\n```\n",
        "book/refs.bib": "",
        "data/sources.toml": "",
    }
    for name, text in texts.items():
        paths.write_atomically(root / name, text.encode())
    checkout = Checkout(root)
    checkout.notebook.parent.mkdir()
    jupytext.write(jupytext.read(TOY / "chapter.py"), checkout.notebook)
    checkout.commit()
    checkout.run("publish", "toy")
    checkout.commit()
    return checkout


@pytest.fixture
def toy(published_toy, tmp_path):
    ignored = shutil.ignore_patterns(".cache", "executed", "_build")
    return Checkout(shutil.copytree(published_toy.root, tmp_path / "toy", ignore=ignored))


class _Files(SimpleHTTPRequestHandler):
    def send_head(self):
        if not self.server.refusals:
            return super().send_head()
        status, wait = self.server.refusals.pop(0)
        self.send_response(status)
        self.send_header("Retry-After", wait)
        self.send_header("Content-Length", "0")
        self.end_headers()
        return None

    def copyfile(self, source, target):
        target.write(self.server.in_transit(source.read()))

    def log_request(self, *_):
        self.server.requests.append(self.path)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def serve():
    """A context manager that serves a folder on loopback, and lists the paths asked for."""

    @contextmanager
    def serving(folder):
        with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Files, directory=folder)) as server:
            server.url, server.requests = f"http://127.0.0.1:{server.server_port}", []
            server.in_transit, server.refusals = lambda content: content, []
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            try:
                yield server
            finally:
                server.shutdown()

    return serving

"""What a folder keeps to itself, and what one bad file costs."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openpyxl
import pytest
from convener.apps.web.uploads import SECRET, Uploads
from convener.services.readers import documents, load, read_data, workers
from convener.services.readers.secrets import holds_key
from convener.state import limits
from convener.state.errors import InputError

from samples import folder, pdf, saved

SECRETS = ["id_rsa", "credentials.json", "secrets.yaml", "prod.env", "server.pem", "terraform.tfstate", ".env", "Secrets.prod.YML", "terraform.tfstate.backup"]  # fmt: skip
KEY = f"-----BEGIN RSA PRIVATE {'KEY'}-----\n{'Ab3' * 20}\n"


def names(paths, warn=id, **options):
    return [document["name"] for document in load(paths, id, warn, **options)]


def test_secrets_stay_home_and_are_named():
    harmless = ["environment.md", "id_card.txt", "secrets.py", "trade-secrets.md"]
    keys = {"notes.txt": KEY, "settings.py": f"KEY = 'sk-{'aB3' * 16}'"}
    docs, warnings, unread = folder(dict.fromkeys(SECRETS + harmless, "x") | keys), [], {}
    assert names([docs], warnings.append, leave_out=unread.__setitem__) == harmless
    assert set(unread) == {*SECRETS, *keys}
    assert all(f"Left out {docs / name}: it looks like a key" in " ".join(warnings) for name in unread)


def test_a_secret_that_is_named_is_read_and_a_link_to_one_is_not():
    docs = folder({"id_rsa": KEY, "a.md": "x"})
    (docs / "b.md").symlink_to("id_rsa")
    assert names([docs]) == ["a.md"]
    assert names([docs, docs / "id_rsa"]) == ["a.md", "id_rsa"]


@pytest.mark.parametrize(("name", "text"), [(".env", "A=1"), ("app/.env.local", "A=1"), ("key.txt", KEY)])
def test_a_secret_that_is_dropped_on_the_page_is_refused(name, text):
    shown = Uploads().read(name, text.encode())
    assert (shown["documents"], shown["why"]) == ([], SECRET)


def test_the_repositorys_gitignore_holds_for_a_folder_inside():
    files = ["repo/config/local.yaml", "repo/config/own.md", "repo/config/app.yaml"]
    rules = {
        "repo/.gitignore": "local.yaml\n/config/own.md\nconfig/",
        ".gitignore": "app.yaml",
        "repo/.git/HEAD": "x",
    }
    unread = {}
    assert names(
        [folder(rules | dict.fromkeys(files, "x")) / "repo/config"], leave_out=unread.__setitem__
    ) == ["app.yaml"]
    assert list(unread) == ["local.yaml", "own.md"]


def test_a_folder_that_gives_nothing_says_why():
    with pytest.raises(InputError, match=r"a\.pages: this kind of file is not read.* 1 more"):
        names([folder({"a.pages": "x", "b.pages": "x"})])


def test_tables_have_a_limit_of_their_own(monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_TEXT", 10)
    monkeypatch.setattr(limits, "TABLE_TEXT", 100)
    docs = folder({"a.csv": "1,2\n" * 20, "b.md": "short", "more/c.tsv": "1\t2\n" * 20})
    assert names([docs / "a.csv", docs / "b.md"]) == ["a.csv", "b.md"]
    with pytest.raises(InputError, match="The tables hold over 100 characters"):
        names([docs])


def test_a_table_past_its_limit_is_refused_from_its_size():
    with (folder({"a.csv": ""}) / "a.csv").open("wb") as file:
        file.truncate(limits.TABLE_TEXT + 1)
    with pytest.raises(InputError, match="larger than 200 MB"):
        names([Path("docs")])


PARSER = """
import os, time
from convener.services.readers.formats import parse as sound

def parse(name, data, was_named, progress):
    if name == "crash.pdf":
        os._exit(1)
    if name == "hang.pdf":
        progress(os.getpid(), 0)
        time.sleep(60)
    print("noise")
    return sound("a.txt", b"Good", was_named, progress)
"""


@pytest.fixture
def unreliable_parser(monkeypatch, tmp_path):
    (tmp_path / "unreliable.py").write_text(PARSER)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(documents, "parse", __import__("unreliable").parse)
    workers._end_idle()


@pytest.mark.kill
def test_a_parser_that_crashes_or_hangs_costs_only_its_file(unreliable_parser, monkeypatch):
    monkeypatch.setattr(limits, "READING_SECONDS", 3)
    docs, unread = folder(dict.fromkeys(["a.pdf", "crash.pdf", "hang.pdf", "z.pdf"], "x")), {}
    assert len(names([docs], leave_out=unread.__setitem__)) == 2
    assert "crashed" in unread["crash.pdf"] and "no further in 3 seconds" in unread["hang.pdf"]


@pytest.mark.kill
@pytest.mark.skipif(os.name == "nt", reason="asks after a process by a signal")
def test_an_interrupt_ends_the_workers(unreliable_parser):
    def interrupt(event):
        raise KeyboardInterrupt(event["done"])

    with pytest.raises(KeyboardInterrupt) as stop:
        load([folder({"hang.pdf": "x"})], interrupt, pytest.fail)
    with pytest.raises(ProcessLookupError):
        for _ in range(200):
            os.kill(stop.value.args[0], 0)
            time.sleep(0.05)


def test_threads_read_at_once():
    with ThreadPoolExecutor(3) as threads:
        found = threads.map(
            lambda n: read_data("a.pdf", pdf([f"Page {n}"]), pytest.fail)[0]["text"], range(9)
        )
    assert list(found) == [f"Page {n}" for n in range(9)]


def test_a_script_needs_no_main_guard():
    folder({"a.html": "<p>One", "b.html": "<p>Two"})
    code = "from pathlib import Path\nfrom convener.services.readers import load\nprint(len(load([Path('docs')], id, id)))"
    Path("script.py").write_text(code)
    done = subprocess.run([sys.executable, "-W", "error", "script.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("2\n", "")


@pytest.mark.parametrize(("text", "is_secret"), [
    ("key: AIza" + "Sy9b" * 8 + "abc", True), ("hf_" + "aBcD" * 8, True), ("DB_PASSWORD=k7Hq2mzz", True),
    ('export API_KEY="9f8e7d6c5b4a"', True), ("postgres://app:k7Hq2m@db/shop", True),
    ("postgres://user:password1@host", False), ("DB_PASSWORD=${PW1234567}", False), ("API_KEY=your-key-123", False),
    ("hf_hub_download_with_Retries_and_more", False), ("TOP SECRET: Operation Market", False),
    ("http://localhost:8080/a@b", False), ("API_KEY = read_key2(settings)", False),
])  # fmt: skip
def test_a_key_or_password_in_an_ordinary_file_is_known_and_an_example_is_not(text, is_secret):
    assert holds_key({"name": "notes.md", "text": f"Set up:\n{text}\n"}) == is_secret


@pytest.mark.parametrize("text", [
    "password: {}", '  "db_password": "{}",', "api_key = '{}'", "**Password:** {}", "**Password**: `{}`", "Passwort: {}",
    "The Wi-Fi password is {}.", "The password is {}. Keep it safe.", "Your password is {} and your name is ana.",
    "The password for the guest network is “{}”.", "Login: ana, password: {}, port: 22", "| Door | Passcode: {} |",
    "Password for Ana's laptop: {} (until May)",
])  # fmt: skip
def test_a_password_in_passing_stays_home_and_the_rest_of_its_file_is_read(text):
    for password in ("k7Hq2m!z", "Passw0rd.2026", "48291047"):
        docs, warnings = folder({"notes.md": f"Rent is 900.\n{text.format(password)}\nEnd."}), []
        assert load([docs], id, warnings.append)[0]["text"] == f"Rent is 900.\n{text.format('••••••')}\nEnd."
        assert "notes.md gives a password or a key" in warnings[0]
        assert password in load([docs / "notes.md"], id, id)[0]["text"]


@pytest.mark.parametrize("text", [
    "Each password is AES-256 encrypted.", "The password is changed every 90 days.", "Password: required",
    "Password: 12 characters or more", "password = hash_v2(given)", "password: ${DB_PW_2026}", "Password: 2026-01-05",
    "A password of 12-character length is needed.", "Password reset: ticket-4411",
])  # fmt: skip
def test_talk_of_passwords_is_left_as_it_is(text):
    assert load([folder({"notes.md": text})], id, pytest.fail)[0]["text"] == text


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return saved(book.save)


def test_a_table_of_passwords_stays_home():
    files = {
        "logins.csv": '"url","username","password"\n"a.example","ana","tulips"\n',
        "vault.tsv": "login_password\tname\ntulips\tana\n",
        "sites.xlsx": workbook(["site", "Password"], ["a.example", "tulips"]),
        "survey.csv": "question,password policy\npassword,yes\n",
    }
    assert names([folder(files)]) == ["survey.csv"]


def test_a_password_in_a_table_leaves_its_row_whole():
    docs = folder({"rooms.csv": "room,note,rent\nA,password: k7Hq2mzz,900\n"})
    assert load([docs], id, id)[0]["text"].split()[1:] == ["A,password:", "••••••,900"]
    (sheet,) = read_data("rooms.xlsx", workbook(["room", "note"], ["A", "password: k7Hq2mzz"]), id)
    assert "k7Hq2mzz" not in str(sheet) and "A,password: ••••••" in sheet["cells"]

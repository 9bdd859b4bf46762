"""Keys and passwords, which are read only from a file that is named by itself."""

import re
from pathlib import PurePath
from typing import Any

from ...state import limits

WHY = "it looks like a key or a secret, which a model should not get. To have it read, name it with --docs."
NAMES = re.compile(
    r"""(?: id_(rsa|dsa|ecdsa|ed25519)\w* | \.env([._-].*) | .*\.env(\.(local|dev\w*|prod\w*|staging|test))?
    | \.(envrc|netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|s3cfg) | _netrc | htpasswd | kubeconfig
    | .*\.(pem|key|ppk|p8|p12|pfx|jks|keystore|kdbx|keytab|ovpn|kubeconfig|tfstate|tfvars|tfvars\.json)
    | (.*[._-])? (secrets?|credentials?|passwords?|api[_-]?keys?) ([._-].*)? \.(json|ya?ml|toml|ini|cfg|conf|properties|xml)
    | \.?(secrets?|credentials?|passwords?|api[_-]?keys?|token)(\.txt)? | token\.json | .*passwords\.csv
    | .*[_-](password|api[_-]?key|token)(\.txt)? | .*(access[_-]?keys|_credentials)\.csv | service[_-]?account.*\.json
    ) (\.(bak|backup|old|orig)|~)?""",
    re.VERBOSE | re.IGNORECASE,
)
MIXED = r"(?=[\w-]{0,60}[A-Z])(?=[\w-]{0,60}[a-z])(?=[A-Za-z\d]{12})"
# Of a value: it has a digit and a letter, and is no variable and no example.
REAL = r"(?![$<{%]|(?i:[^\s@]{0,60}?(?:your|example|xxx|pass|secret|\.\.\.)))(?=[^\s@]{0,60}\d)(?=[^\s@]{0,60}[A-Za-z])"
# Each begins with fixed letters, which a search finds many times faster than it does alternatives.
KEYS = [
    re.compile(pattern)
    for pattern in (
        r"PRIVATE KEY(?: BLOCK)?-----(?:\\[rn]|\s)+(?:[A-Za-z0-9+/]{20}|Proc-Type|Version|Comment)",
        r"PuTTY-User-Key-File-\d",
        r"AKIA(?<!\wAKIA)(?!\w*EXAMPLE)[A-Z2-7]{16}\b",
        r"sk-(?<![\w-]sk-)(?=[\w-]{0,99}\d)(?=[\w-]{0,99}[A-Z])[\w-]{40}",
        r"k_live_[A-Za-z0-9]{24}",
        r"gh[pousr]_(?=\w{0,36}\d)[A-Za-z0-9]{36}\b",
        r"github_pat_\w{60}",
        r"xox[abpr]-\d{8,}-[\w-]{20}",
        r"AIza(?<!\wAIza)[\w-]{35}(?![\w-])",
        *(rf"{start}(?<!\w{start}){MIXED}[\w-]{{20}}" for start in ("hf_", "gsk_", "xai-", "glpat-", "npm_")),
        rf"://[\w.%-]{{1,60}}:{REAL}[^\s/@]{{6,99}}@\w",
        *(
            rf"{name} ?[=:] ?[\"']?{REAL}[^\s\"'(]{{8,200}}(?![^\s\"'])"
            for name in ("PASSWORD", "SECRET", "_KEY", "_TOKEN")
        ),
    )
]
PASSWORD_COLUMN = re.compile(r'(?i)(?:[^\n]{0,2000}[,;|\t])?[" ]*(?:login_)?password[" ]*[,;|\t\r\n]')
# One that is given in passing, in a file that is otherwise worth reading.
PASSWORD = re.compile(
    r"""(?=[pasc]) (?P<label>
        (?: pass(?:word|wort|wd|phrase|code) | (?:api|secret)[ _-]?key | client[ _-]?secret | (?:access|auth)[ _-]?token )
        (?: [ ](?:for|to|of) (?:[ ][\w'’.@-]{1,40}){1,5}? )?
        (?: ["'*]{0,2} [ ]?[:=] | (?P<verb> [ ]is (?:[ ]now)? :? ) )
        \*{0,2} [ \t]{0,8} ["'`“‘*]{0,2} )
    (?![$<{%]) (?=[^\s,;|]{0,99}\d) (?=\d{6}|[^\s,;|]{0,99}[a-z])  # no variable, word or date
    [^\s"'`”’,;|(\[]{6,200}?
    (?= \.? \*{0,2} (?: ["'`”’,;|\t\r] | [ ]*$ | (?<=\.)[ ] | [ ](?:and|for|or|\()
        | (?(verb) (?!) | [ ] ) ) )  # but not "is AES-256 encrypted"
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)


def has_secret_name(name: str) -> bool:
    return bool(NAMES.fullmatch(PurePath(name).name))


def holds_key(document: dict[str, Any]) -> bool:
    if limits.is_table(document) and PASSWORD_COLUMN.match(document.get("cells") or document["text"]):
        return True
    return any(key.search(document["text"], 0, _telling(document)) for key in KEYS)


def masked(document: dict[str, Any]) -> dict[str, Any]:
    """With dots in place of each password."""
    if not PASSWORD.search(document["text"], 0, _telling(document)):
        return document
    return document | {
        key: PASSWORD.sub(r"\g<label>••••••", document[key]) for key in ("text", "cells") if key in document
    }


def _telling(document: dict[str, Any]) -> int:
    """A table's first rows show what it holds."""
    return 1_000_000 if limits.is_table(document) else limits.DOCUMENT_TEXT

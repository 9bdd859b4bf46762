"""Which files hold keys or passwords. Such a file is read only when it is named by itself."""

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


def has_secret_name(name: str) -> bool:
    return bool(NAMES.fullmatch(PurePath(name).name))


def holds_key(document: dict[str, Any]) -> bool:
    """A table's first rows show what it holds."""
    end = 1_000_000 if limits.is_table(document) else limits.DOCUMENT_TEXT
    return any(key.search(document["text"], 0, end) for key in KEYS)

"""A scripted reader. A document's line `Name: value` is the value of the column of that name."""

import json
import re
import threading

from scripted import Call, Script

COLUMNS = ["Shop", "Total (number): with tax"]


def receipts(count, start=0):
    return [
        {"name": f"r{n}.txt", "text": f"Receipt\nShop: Shop {n}\n\nTotal: {n + 1}.50"}
        for n in range(start, start + count)
    ]


def document_of(text):
    return re.search(r'<(?:document name|part of)="(.*?)">', text)[1]


def columns_of(text):
    return re.findall(
        r"^\d+\. (.*?) \(", text.partition("Columns:")[2].partition("JSON, with")[0], re.MULTILINE
    )


def honest(text):
    """A line `Item: a; Price: 2` is an item."""
    lines, names = re.findall(r"^(\d+)\|(.*)", text, re.MULTILINE), columns_of(text)

    def row(lines):
        found = {name: (n, value) for n, line in lines for name, value in re.findall(r"(\w+): ([^;]+)", line)}
        cells = [(at, *found.get(name, (None, None))) for at, name in enumerate(names, 1)]
        return {"cells": [{"column": at, "lines": [int(n)] if n else [], "value": v} for at, n, v in cells]}

    if "a row for each item" not in text:
        return row(lines)
    asked = re.findall(r"The item of line (\d+)", text)
    items = [line for line in lines if line[1].startswith("Item:") and (not asked or line[0] in asked)]
    return {"rows": [row([line]) for line in items]}


class Reading(Script):
    """`read` and `columns` may give None for the usual reply. `answer` is the extraction's writer."""

    def __init__(self, read=None, columns=None, answer=None, **replies):
        super().__init__(**replies)
        self.own = {
            "read": ("Fill in a table", read, honest),
            "columns": (
                "Propose its columns",
                columns,
                lambda text: {"columns": [{"name": "Total", "type": "number"}]},
            ),
            "answer": ("The table is filled", answer, lambda text: "It is in the table."),
        }
        self._own_lock = threading.Lock()

    def __call__(self, text, body=None):
        for kind, (words, given, usual) in self.own.items():
            if words in text:
                with self._own_lock:
                    self.calls.append(Call(kind, text, body))
                reply = (given and given(text)) or usual(text)
                return json.dumps(reply) if isinstance(reply, dict) else reply
        return super().__call__(text, body)

    @property
    def read(self):
        return sorted(document_of(call.text) for call in self.of("read"))

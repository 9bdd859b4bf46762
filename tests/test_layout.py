"""The rules that keep the folders apart."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["apps", "runs", "graphs", "nodes", "services", "state"]
# Each module, such as ("nodes", "panel", "stop"), with all that its syntax tree holds.
MODULES = {
    path.relative_to(ROOT).with_suffix("").parts: [*ast.walk(ast.parse(path.read_text("utf-8")))]
    for layer in LAYERS
    for path in (ROOT / layer).rglob("*.py")
}
INPUT_AND_OUTPUT = {
    "print", "input", "open", "os", "sys", "io", "pathlib", "shutil", "tempfile", "subprocess", "socket", "logging",
    "dotenv", "httpx", "rich", "typer",
}  # fmt: skip
INTERNALS = {
    "CONFIG_KEY_CHECKPOINTER",
    "execution_info",
    "pending_writes",
    "put_writes",
    "subgraphs",
}


def own_imports():
    """Each module with one that it imports. `from . import name` may name a module too."""
    for module, nodes in MODULES.items():
        for node in nodes:
            if isinstance(node, ast.ImportFrom) and node.level:
                source = (*module[: -node.level], *filter(None, (node.module or "").split(".")))
                for name in node.names:
                    named = (*source, name.name)
                    yield module, named if {named, (*named, "__init__")} & MODULES.keys() else source


def outside_names(module):
    """The packages that a module imports, and the plain names that it calls."""
    for node in MODULES[module]:
        if isinstance(node, ast.Import):
            yield from (name.name.partition(".")[0] for name in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            yield node.func.id


def test_imports_go_down():
    assert [(a, b) for a, b in own_imports() if b and LAYERS.index(b[0]) < LAYERS.index(a[0])] == []


def test_the_package_imports_itself_by_relative_names():
    assert [module for module in MODULES if {"convener", *LAYERS} & set(outside_names(module))] == []


def test_there_is_no_cycle_between_siblings():
    siblings = TopologicalSorter()
    for module, imported in own_imports():
        if depth := next(
            (at for at, pair in enumerate(zip(module, imported, strict=False)) if len(set(pair)) > 1), 0
        ):
            siblings.add(module[: depth + 1], imported[: depth + 1])
    assert ("services", "llm") in [*siblings.static_order()]  # which raises CycleError


def test_a_folder_under_services_is_used_through_its_own_names():
    assert [
        (a, b) for a, b in own_imports() if b[:1] == ("services",) and len(b) > 2 and a[:2] != b[:2]
    ] == []


@pytest.mark.parametrize("layer", ["graphs", "nodes", "state"])
def test_the_graphs_neither_print_nor_read_the_environment_nor_open_files(layer):
    found = {
        module: INPUT_AND_OUTPUT & set(outside_names(module)) for module in MODULES if module[0] == layer
    }
    assert {module: names for module, names in found.items() if names} == {}
    assert [a for a, b in own_imports() if a[0] == layer and b[1:2] in [("settings",), ("readers",)]] == []


def test_only_small_py_asks_whether_a_model_is_small():
    def asks(node):
        if isinstance(node, ast.Attribute):
            return node.attr == "small" or ast.unparse(node).endswith("chat.embedded")
        if isinstance(node, ast.Subscript):
            return ast.unparse(node.slice) == "'small'"
        return (
            isinstance(node, ast.ImportFrom)
            and node.module == "small"
            and [n.name for n in node.names] != ["calls_for"]
        )

    askers = {
        module
        for module, nodes in MODULES.items()
        if module[0] in ("graphs", "nodes") and any(map(asks, nodes))
    }
    assert askers == {("nodes", "common", "small")}


def test_no_node_does_arithmetic_about_money():
    imported = {
        name.name
        for module, nodes in MODULES.items()
        for node in nodes
        if module[0] in ("graphs", "nodes") and isinstance(node, ast.ImportFrom)
        for name in node.names
    }
    assert not imported & {"Amount", "Price", "tokens", "total", "add_up"}


def test_one_module_leans_on_langgraphs_internals():
    def leans(node):
        private = isinstance(node, ast.ImportFrom) and re.match(r"langgraph.*\._", node.module or "")
        return private or getattr(node, "attr", getattr(node, "id", "")) in INTERNALS

    assert {module for module, nodes in MODULES.items() if any(map(leans, nodes))} == {("state", "internals")}

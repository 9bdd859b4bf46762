import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["apps", "runs", "graphs", "nodes", "services", "state"]


def trees(layer):
    return [(path, ast.parse(path.read_text("utf-8"))) for path in (ROOT / layer).rglob("*.py")]


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_go_one_way(layer):
    for path, tree in trees(layer):
        depth = len(path.relative_to(ROOT).parts)
        imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
        assert {node.module.split(".")[0] for node in imports if node.level == depth} <= set(
            LAYERS[LAYERS.index(layer) :]
        ), path
        assert not [node for node in imports if (node.module or "").startswith("convener")], path


@pytest.mark.parametrize("layer", ["nodes", "state"])
def test_nodes_and_state_neither_print_nor_read_the_environment_nor_open_files(layer):
    for path, tree in trees(layer):
        names = {
            node.id
            for node in ast.walk(tree)
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
        }
        assert not names & {"print", "open", "os", "sys", "Path"}, path

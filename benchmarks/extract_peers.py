"""The peers' side of extract_scale.py, in their own Pythons: NAME FOLDER URL. It prints the rows that it got."""

import json
import os
import sys
from importlib.util import find_spec
from pathlib import Path

WIDTH = 16


def docetl(texts, url):
    tokenizers = Path(find_spec("litellm").origin).parent / "litellm_core_utils/tokenizers"
    os.environ |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "TIKTOKEN_CACHE_DIR": str(tokenizers)}
    from docetl import DSLRunner

    Path("input.json").write_text(json.dumps([{"text": text} for text in texts]))
    read = {
        "name": "read",
        "type": "map",
        "prompt": "Give the shop, the total and the day it was paid.\n{{ input.text }}",
        "output": {"schema": {"shop": "str", "total": "float", "paid": "str"}},
    }
    pipeline = {
        "default_model": "openai/gpt-4o-mini",
        "default_lm_api_base": url,
        "datasets": {"receipts": {"type": "file", "path": "input.json"}},
        "operations": [read],
        "pipeline": {
            "steps": [{"name": "all", "input": "receipts", "operations": ["read"]}],
            "output": {"type": "file", "path": "rows.json"},
        },
    }
    DSLRunner(pipeline, max_threads=WIDTH).load_run_save()
    return sum("total" in row for row in json.loads(Path("rows.json").read_text()))


def langextract(texts, url):
    import langextract as lx

    fields = {"shop": "Corner", "total": "2.50", "paid": "2020-01-02"}
    example = lx.data.ExampleData(
        "Shop: Corner\nTotal: 2.50\nPaid: 2020-01-02",
        [lx.data.Extraction(*field) for field in fields.items()],
    )
    settings = {"base_url": url, "api_key": "none", "max_workers": WIDTH}
    results = lx.extract(
        [lx.data.Document(text) for text in texts],
        "Give the shop, the total and the day it was paid.",
        examples=[example],
        config=lx.factory.ModelConfig("test-model", "OpenAILanguageModel", settings),
        max_char_buffer=48_000,
        batch_length=64 * WIDTH,
        max_workers=WIDTH,
        use_schema_constraints=False,
        show_progress=False,
    )
    return sum(any(found.extraction_class == "total" for found in each.extractions) for each in results)


if __name__ == "__main__":
    name, folder, url = sys.argv[1:]
    texts = [path.read_text() for path in sorted(Path(folder).iterdir())]
    print({"docetl": docetl, "langextract": langextract}[name](texts, url))

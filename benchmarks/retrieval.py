"""How much of the gold text search finds in 6,000 characters, with the embedded embedder.

DATA has a line of JSON for each corpus: `id`, `text`, and `questions`, each with a `question` and its
`gold` excerpts. Without DATA, this times the indexing of made-up text.
"""

import argparse
import json
import random
import re
import resource
import sys
import time
from pathlib import Path
from statistics import mean
from types import SimpleNamespace

from convener.services.budget import Account
from convener.services.retrieval import Embedder, Index, Library, Search
from convener.services.settings import Settings


class Alike:
    """Gives every text the same vector, which leaves the ranking to keywords."""

    def embed_documents(self, texts):
        return [[1.0]] * len(texts)


def share(text, gold, excerpts):
    """Of the gold excerpts' characters, spaces aside. Where one occurs twice, the better place counts."""

    def places(part):
        return [range(*found.span()) for found in re.finditer(re.escape(part), text)]

    shown = {at for excerpt in excerpts for place in places(excerpt.text) for at in place}
    found = sum(
        max(
            (sum(at in shown and not text[at].isspace() for at in place) for place in places(part)), default=0
        )
        for part in gold
    )
    return found / sum(len("".join(part.split())) for part in gold)


def quality(options):
    local = Settings.read({"CONVENER_MODEL": "local", "CONVENER_EMBEDDINGS": "local"})
    searches = {"keywords": Search(Embedder(Alike()), Index(lambda: None))}
    if not options.keywords:
        searches["both"] = Search(Embedder(local), Index(lambda: None))
    languages = {"English": [], "Japanese": []}
    for corpus in map(json.loads, options.data.read_text("utf-8").strip().split("\n")):
        library = Library([{"name": "corpus.txt", "text": corpus["text"]}])
        language = "Japanese" if re.search("[ぁ-ん]", corpus["questions"][0]["question"]) else "English"
        languages[language] += [(corpus, library, case) for case in corpus["questions"]]
    for language, cases in languages.items():
        random.Random(options.seed).shuffle(cases)
        shares = {name: [] for name in searches}
        for corpus, library, case in cases[: options.questions]:
            run = SimpleNamespace(run="benchmark", key=corpus["id"])
            for name, search in searches.items():
                found = search.best([library], case["question"], Account(), run)
                shares[name].append(share(corpus["text"], case["gold"], found))
            print(corpus["id"], *(f"{each[-1]:.2f}" for each in shares.values()), file=sys.stderr)
        for name, each in shares.items():
            if each:
                print(f"{language}, {len(each)} questions, {name}: {mean(each):.3f}", flush=True)


def scale():
    dice = random.Random(0)
    words = ["".join(dice.choices("abcdefghiklmnoprstu", k=dice.randint(2, 9))) for _ in range(50_000)]
    for characters in (400_000, 4_000_000, 18_000_000):
        text = "\n\n".join(" ".join(dice.choices(words, k=60)) for _ in range(characters // 380))[:characters]
        library, began = Library([{"name": "large.txt", "text": text}]), time.process_time()
        passages, seconds = len(library.keywords.passages), time.process_time() - began
        run = SimpleNamespace(run="benchmark", key="scale")
        Search(Embedder(Alike()), Index(lambda: None)).best([library], text[:60], Account(), run)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        print(f"{len(text):,} characters, {passages:,} passages: {seconds:.2f} CPU s, peak {peak:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", metavar="DATA")
    parser.add_argument("--questions", type=int, metavar="N", help="a sample of N in each language")
    parser.add_argument("--seed", type=int, default=0, help="chooses the sample")
    parser.add_argument("--keywords", action="store_true", help="rank by keywords alone, which is quick")
    options = parser.parse_args()
    quality(options) if options.data else scale()

from convener.graphs import build_tasks

from scripted import Script, WordEmbeddings, judged, plan


class AllAlike(WordEmbeddings):
    def embed_documents(self, texts):
        return [[1.0, 0.0] for _ in texts]


def test_long_titles_about_one_subject_are_different_work():
    titles = [
        "Work out the launch steps for a small toy library: testing demand, finding a host, roles and publicity",
        "Work out the lending rules for a small toy library: loan periods, limits, checkout, returns, "
        "cleaning, and what to do about late, lost or broken toys",
    ]
    script = Script(plan=plan(*titles), create=judged())
    result = build_tasks(model=script.model, embeddings=AllAlike()).invoke({"objective": "Write a guide"})
    assert [task["status"] for task in result["tasks"]] == ["done", "done"]

"""A caller's prompts in place of the packaged ones."""

import json
import os
import re
from pathlib import Path

import pytest
from convener.graphs import InputError, build_panel, build_tasks

from running import (
    discuss,
)
from scripted import USUAL, Call, Script

PROMISED = json.loads(Path(__file__).with_name("public.json").read_text("utf-8"))
# Between them, these runs make every call.
DOCUMENTS = [{"name": "hall.md", "text": "The hall seats 200."}]
NOTED = {
    "guests": [{"name": "Ana", "notes": "The hall is free"}, "Ben"],
    "documents": DOCUMENTS,
    "max_turns": 2,
}
RUNS = {
    "panel": [
        {"topic": "Rents", "max_turns": 1},
        {"topic": "Rents", "options": ["Up", "Down"], "selection": "bid", **NOTED},
        {"topic": "Rents", "director_calls": 1, "setting": "a talk show", **NOTED},
        {"topic": "Rents", "guests": ["Ana"], "min_turns": 6, "max_turns": 6, "word_limit": 900},
    ],
    "tasks": [{"objective": "Launch", "parallel": 1, "max_tasks": 2, "documents": DOCUMENTS}],
}


@pytest.mark.parametrize("is_small", "01")
@pytest.mark.parametrize("kind", RUNS)
def test_each_prompt_can_be_replaced_by_one_that_uses_all_of_its_variables(serve, kind, is_small):
    promised = {
        key.split()[-1]: names for key, names in PROMISED.items() if key.startswith(f"{kind} prompt ")
    }
    prompts = {
        name: f"<{name}>" + "".join(f"{{{{ {each} }}}} " for each in names)
        for name, names in promised.items()
    }
    seen = []

    def reply(text, body):
        seen.append(text)
        *_, name = "verify", *re.findall(r"<(\w+)>", text)
        usual = {
            "speak": lambda call: call.words(900),
            "choose_speaker": "Farmer",
            "vote": "Up",
            "plan": "- Alpha\n- Bravo\n- Charlie",
        }.get(name, USUAL.get(name, "No."))
        usual = usual(Call(name, text)) if callable(usual) else usual
        return usual if isinstance(usual, str) else json.dumps(usual)

    os.environ |= {"CONVENER_SMALL": is_small, "CONVENER_CONTEXT": "8000"}
    serve(reply)
    for given in RUNS[kind]:
        result = {"panel": build_panel, "tasks": build_tasks}[kind](prompts=prompts).invoke(given)
        assert result["answer"]
    unused = {name for name in prompts if f"<{name}>" not in "".join(seen)}
    spared = {"summarize", "create", "choose_speaker", "direct", "respond", "close", "prompt_speaker"}
    assert unused <= (spared if is_small == "1" else set())


def test_a_replaced_prompt_ends_the_request():
    script = Script()
    discuss(script, {"prompts": {"speak": "You are {{ speaker }}. Rhyme, in the first person."}}, max_turns=1)
    assert script.of("speak")[0].text.endswith("You are Analyst. Rhyme, in the first person.")


@pytest.mark.parametrize(
    ("prompts", "cause"),
    [
        ({"speek": ""}, '"speak"'),
        ({"_review": ""}, "no prompt"),
        ({"speak": "{{ speeker }}"}, '"speaker"'),
        ({"speak": "{{"}, "line 1"),
    ],
)
def test_a_wrong_prompt_is_refused_at_once(prompts, cause):
    with pytest.raises(InputError, match=cause):
        build_panel(prompts=prompts)


def test_a_prompt_that_cannot_be_filled_in_is_named_before_any_call():
    script = Script()
    with pytest.raises(InputError, match=r'"speak" cannot be filled in.*age'):
        discuss(script, {"prompts": {"speak": "{{ speaker.age }}"}})
    assert not script.calls

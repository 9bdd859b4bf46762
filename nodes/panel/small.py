"""All that the panel does differently for a small model: fewer and shorter calls, a grammar, and repairs.

Such a model attends to little but the last lines of a prompt, writes lines for others, and says a
sentence over and over. On a CPU every word is a wait, too. Where it cannot tell which choice is right, it
takes the first or the last, so a choice counts only if it holds in several orders.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from ...services.llm import Call, ModelRetry, Part, Prompt, Reply, between, one_of, record
from ...services.retrieval import Excerpt
from ...services.text import (
    clip,
    count_words,
    one_line,
    repeats,
    sentences,
    terms,
    whole_sentences,
    within_words,
    without_loops,
)
from ...state.panel import Guest
from ..common.evidence import parts_of
from ..common.small import SmallModel, by_model
from .calls import ASKS, TEXT, PanelCalls, among, as_key
from .forms import Agenda, Choice, Review, VoteReply
from .notes import Fact, as_notes, holding_back, untold
from .speech import LOOK_BACK, NUMBER, either

# In llama.cpp's grammar. Left free, a small model often copies out the transcript, from "[turn 1]" on.
ONE_PARAGRAPH = r"root ::= [^\[\n] [^\n]*"
TELLING = 300  # words of notes that one speech tells
ORDERS = 3  # in which it is shown the positions, at most
UNDECIDED = (
    "No recommendation: the small model's choice changed with the order in which it saw the choices. "
    "A larger model can weigh them."
)


class SmallCalls(PanelCalls, SmallModel):
    word_limit = 50
    research = 0
    settles_points = False
    votes_with_opening = False
    passage_room = 1_500
    variants: ClassVar = {
        "rules": """This is {{ setting or "a working panel" }}. You write one part of it at a time: only the words \
spoken, with no name label. Guests give reasons, follow the facts, and invent none.""",
        "_review": "",
        "propose": """Pick three guests whose jobs give them different knowledge of the topic. Name each by job alone. \
For each, say in one short sentence what they care about most.{{ in_language }}
JSON: {"guests": [{"job": TEXT, "outlook": TEXT}]}""",
        "persona": """The guests are: {{ guests | join("; ") }}.
In one short sentence, say what {{ who }} cares about most. Do not answer the topic.{{ in_language }}""",
        "open": """You are {{ speaker }}. \
{% if unshared %}Give your opening: tell the others what only you know, all of it, word for word. Add no opinion.\
{% elif purpose == "critique" %}{{ persona }} Give your opening: quote the sentence that you think most wrong, and say why.\
{% elif persona %}Your notes on the question "{{ question }}" say: {{ persona }}
Give your opening: one full sentence that says what we should do and why, in the words and figures of those notes. \
Add no fact.\
{% else %}Give your opening: your answer and its reason, in one sentence.{% endif %}{{ in_language }}""",
        "frame": """You are {{ director }}. From the openings, list the points on which the guests differ. Write each \
as a question of at most 12 words.{{ in_language }}
JSON: {"points": [TEXT]}""",
        "prompt_speaker": """What short, new question should {{ speaker }} now be asked about \
{{ ["the strongest objection to their view", "how it would work in practice", "a compromise", "what it would cost", \
"who would lose out", "the first step to take"][turn % 6] }}? Reply with the question alone.{{ in_language }}""",
        "speak": """You are {{ speaker }}. \
{% if unshared %}In the first person, tell the others what only you know, all of it, word for word. Add no opinion.\
{% elif votes %}In the first person, in one short sentence, give a fact told above and say which option it rules out. \
Invent nothing.\
{% else %}{{ persona }} You are asked: {{ question }}
Answer that in the first person, in at most 30 words, with something not said above.{% endif %}{{ in_language }}""",
        "vote": """You are {{ speaker }}, and you vote alone. Weigh every fact above, whoever gave it. For each option, \
write in one short sentence the strongest fact against it. Then say in one short sentence which option is left \
standing, and choose it.{{ in_language }}
JSON: {"against": { {%- for option in options %}"{{ option }}": "..."{{ "" if loop.last else ", " }}{% endfor %}}, \
"reason": "...", "option": "..."}""",
        "brief": """The discussion is over. {% if winner %}The vote chose {{ winner }}. Recommend that in one sentence. \
Then give the facts that decide it, in two short sentences.\
{% elif purpose == "critique" %}Name the gravest flaws that the guests found, each with its cure, in at most 90 words.\
{% else %}In three sentences, say where the guests came down on: {{ question }}{% endif %}{{ in_language }}""",
        "_weigh": """Options:
{% for option in options %}
- {{ option }}
{% endfor %}
In one short sentence, say what the facts require. Then choose the option that meets it.{{ in_language }}
JSON: {"required": "...", "option": "..."}""",
    }

    def sharpen(self) -> Call | None:
        call = None if ASKS.search(self.setup.topic) else super().sharpen()
        return call and self._repaired(call, "Question", 45, partial(_first_question, words=60))

    def persona(self, person: Guest) -> Call | None:
        """For a guest with notes, it would invent what they then contradict."""
        call = None if person["notes"] else super().persona(person)
        return call and self._repaired(call, person["name"], 30, lambda text: within_words(text, 40))

    def frame(self) -> Call[Agenda] | None:
        call = None if self.setup.options else super().frame()  # the options are the points
        points = {"type": "array", "items": TEXT} | between(1, min(3, self.setup.max_turns))
        return call and replace(call, schema=record(points=points))

    def respond(self, named: str | None = None) -> Call[Review] | Call | None:
        """Its comment would only repeat the last speech."""
        return super().respond(named) if self.setup.purpose == "show" else None

    def close(self) -> Call[Review] | Call | None:
        return super().close() if self.setup.purpose == "show" else None

    def direct(self, eligible: Sequence[str]) -> Call[Review] | None:
        return None

    def choose_speaker(self, eligible: Sequence[str]) -> Call[Choice] | None:
        """Its pick would be chance."""
        return None

    def prompt_speaker(self, speaker: str) -> Call | None:
        """It would put a claim of its own in a first question, and the guest would go along with it."""
        if not self.state.speeches_of(speaker) or speaker in holding_back(self.state):
            return None
        call, finish = super().prompt_speaker(speaker), partial(_first_question, words=40)
        return call and self._repaired(call, self.state.director_name, 30, finish, to=speaker)

    def stock_question(self, speaker: str) -> str:
        if self.setup.options and speaker not in holding_back(self.state):
            return self.language.say("Which option do the facts rule out?")
        return super().stock_question(speaker)

    def open(self, passages: Sequence[Excerpt] = ()) -> Call:
        guest, facts = self.guest, self._to_tell()
        instruction = self.say(
            "open",
            speaker=guest["name"],
            persona=guest["description"],
            unshared=bool(facts),
            question=clip(self.setup.question, 300),
        )
        # It would borrow facts from the others' descriptions.
        prompt = Prompt([part for part in self.shared.system if part.kind != "cast"])
        return self._speech("open", prompt, facts, passages, instruction)

    def speak(self, passages: Sequence[Excerpt] = ()) -> Call:
        facts = self._to_tell() if self.guest["name"] in holding_back(self.state) else []
        # With speeches in sight, it would copy one of them in the place of its notes.
        prompt = Prompt(self.shared.system) if facts else self.shared
        return self._speech("speak", prompt, facts, passages, self._speak(unshared=bool(facts)))

    def vote(self, passages: Sequence[Excerpt] = ()) -> Call[VoteReply]:
        """Each seat sees the options in another order."""
        options = _turned(self.setup.options, self._models.index(self.guest["name"]))
        if not any(guest["notes"] for guest in self.setup.guests):
            return self._weighing("vote", options, passages)
        told = self._told
        prompt = Prompt(self.shared.system, [Part("The guests have told:" * bool(told)), *told])
        notes = self.notes(as_notes(untold(self.state, self.guest)))
        return self._vote(prompt.then(notes, *parts_of(passages)), options)

    def decided(self) -> str | None:
        views = self._views()
        if self.setup.purpose != "decide" or "brief" in self.step.services.prompts.replaced:
            return None
        if self.setup.options:
            after = self.state.minutes.get("after", {})
            is_split = len({after[name]["option"] for name in self._models if name in after} - {None}) > 1
            return self._with_views(self.language.say(UNDECIDED), views) if is_split else None
        positions = {as_key(view).strip(): view for view in views.values()}
        if len(positions) < 2:
            return None
        chosen: set[str] = set()
        passages = self.passages(self.state.goal)
        for start in range(min(ORDERS, len(positions))):
            call = self._weighing("weigh", _turned([*positions], start), passages)
            if not (vote := self.step.try_call(call, "The positions were not weighed")):
                return None
            chosen.add(positions[vote.option])
            if len(chosen) > 1:
                return self._with_views(self.language.say(UNDECIDED), views)
        return self._with_views(chosen.pop(), views)

    def write(self, passages: Sequence[Excerpt] = ()) -> Call:
        if "brief" in self.step.services.prompts.replaced:
            return super().write(passages)
        state, question = self.state, clip(self.state.goal, 600)
        instruction = self.say("brief", question=question, winner=state.winner, tally=state.tally("after"))
        tokens = self.room_for(self.answer_words or 120)
        call = Call("brief", self.role, self.shared.then(instruction), tokens)
        return replace(call, repair=lambda reply: Reply(self._with_views(_tidy(reply), self._views())))

    @property
    def variables(self) -> dict[str, Any]:
        return super().variables | {"points": ""}

    def _is_wanted(self, template: str) -> bool:
        return True

    @property
    def _cool(self) -> float:
        return min(self.setup.temperature, 0.2)

    @property
    def _models(self) -> list[str]:
        return [guest["name"] for guest in self.setup.guests if not guest["human"]]

    @property
    def _told(self) -> list[Part]:
        """What people said and what the guests' notes hold. The rest of the talk drowns that, or invents more."""
        state = self.state
        told = [text for guest in self.setup.guests if guest["notes"] for text in self._told_by(guest)]
        models = {state.director_name, *self._models}
        told += [t["text"] for t in state.transcript[1:] if t["text"] and t["speaker"] not in models]
        return [Part(f"- {text}", "facts") for text in (*told, *(aside["text"] for aside in state.asides))]

    def _weighing(self, name: str, options: Sequence[str], passages: Sequence[Excerpt]) -> Call[VoteReply]:
        """The bare question and facts. Given a role or a cast, it goes by those."""
        facts = [Part(f"- {fact}", "facts") for fact in self.setup.background] + self._told
        if not facts and self.setup.options:
            facts = [Part(f"- {guest['description']}", "facts") for guest in self.setup.guests]
        prompt = Prompt(
            [Part("You decide by the facts alone."), *self.evidence.prefix(self.role)],
            [Part(f"Question: {clip(self.state.goal, 600)}"), Part("Facts:" * bool(facts)), *facts],
        ).then(*parts_of(passages), self.say("_weigh", options=options))
        return Call(
            name, self.role, prompt, self.room_for(60) + max(map(len, options)), VoteReply, among(options),
            record(required=TEXT, option=one_of(options)), temperature=0,
            repair=lambda reply: Reply(reply.text.replace('"required"', '"reason"', 1), reply.cut),
        )  # fmt: skip

    def _views(self) -> dict[str, str]:
        """Each guest's first words on the latest question."""
        state = self.state
        latest = state.speeches[self.setup.base :]
        first = {turn["speaker"]: turn["text"] for turn in reversed(latest) if turn["text"]}
        if not self.setup.base:
            first |= {opening["guest"]: opening["text"] for opening in state.openings if opening["text"]}
        return {name: within_words(first[name], 60) for name in state.names if name in first}

    def _with_views(self, answer: str, views: dict[str, str]) -> str:
        """In its own words it would turn a view round, so code quotes the guests."""
        quoted = "\n".join(f"- {name}: “{view}”" for name, view in views.items())
        heading = self.language.say("Where each guest stands")
        return f"{answer}\n\n### {heading}\n\n{quoted}" if views else answer

    def _to_tell(self) -> list[Fact]:
        """One speech's worth of the untold facts. Those that did not come out wait for the others."""
        guest, portions, words = self.guest, [[]], 0
        for fact in untold(self.state, guest):
            words += count_words(fact.text)
            if portions[-1] and words > TELLING:
                portions, words = [*portions, []], count_words(fact.text)
            portions[-1].append(fact)
        if len(portions) == 1:
            return portions[0]
        failures = len(self.state.words_of(guest["name"])) - len(self._told_by(guest))
        return portions[failures % len(portions)]

    def _told_by(self, guest: Guest) -> list[str]:
        """The speeches that brought a note out."""
        state, told = self.state, []
        before = len(untold(replace(state, openings=[], transcript=[]), guest))
        for text in state.words_of(guest["name"]):
            said = [{"guest": guest["name"], "text": each} for each in (*told, text)]
            if (left := len(untold(replace(state, openings=said, transcript=[]), guest))) < before:
                told, before = [*told, text], left
        return told

    def _speech(
        self, name: str, prompt: Prompt, facts: list[Fact], passages: Sequence[Excerpt], instruction: str
    ) -> Call:
        notes, limit = as_notes(facts), self.setup.word_limit
        words = max(limit, int(1.3 * count_words(" ".join(notes))) + 10) if notes else limit
        prompt = prompt.then(self.notes(notes), *parts_of(passages), instruction)
        # Warmer, it strays from its notes, and from the view that it is to open with.
        temperature = self.setup.temperature if name == "speak" and not notes else self._cool

        def finish(text: str) -> str:
            return within_words(text if notes or name == "open" else self._new_part(text), words)

        call = Call(name, self.role, prompt, 0, temperature=temperature)
        return self._repaired(call, self.guest["name"], words, finish)

    def _directing(self, name: str, instruction: str) -> Call:
        def finish(text: str) -> str:
            return within_words("".join(s for s in sentences(text) if not ASKS.search(s)).strip() or text, 30)

        call = Call(name, self.role, self.shared.then(instruction), 0, temperature=self._cool)
        return self._repaired(call, self.state.director_name, 30, finish, to=self._last_guest)

    def _repaired(
        self, call: Call, speaker: str, words: int, finish: Callable[[str], str], to: str | None = None
    ) -> Call:
        others = self._other_than(speaker, to)

        def repair(reply: Reply) -> Reply:
            text = _own_words(reply.text, speaker, others)
            posing = re.match(r"(?:As|I am|I'm) (?:an? |the )?([^,.]+)[,.]", text)
            if not text or (posing and posing[1].casefold() in map(str.casefold, others)):
                raise ModelRetry(f"it spoke for someone other than {speaker}")
            tidy = _tidy(Reply(text, reply.cut and reply.text.endswith(text)))
            if reply.cut and len(sentences(text)) > 3 * len(sentences(tidy)):
                raise ModelRetry("it repeated itself. Say something new")
            return Reply(finish(one_line(tidy)))

        return replace(call, max_tokens=self.room_for(words), grammar=ONE_PARAGRAPH, repair=repair)

    def _new_part(self, text: str) -> str:
        """Without the long sentences that it copies from earlier turns."""
        recent = [turn["text"] for turn in self.state.transcript[-LOOK_BACK:]]
        kept = (each for each in sentences(text) if count_words(each) < 8 or not repeats(each, recent, 0.9))
        fresh = "".join(kept).strip()
        if repeats(text, recent, 0.7) or not terms(fresh):
            raise ModelRetry("it repeated what was said before. Say something new")
        return fresh


calls_for = by_model(PanelCalls, SmallCalls)


def _turned(choices: Sequence[str], by: int) -> list[str]:
    by %= len(choices)
    return [*choices[by:], *choices[:by]]


def _first_question(text: str, words: int) -> str:
    return within_words(next(filter(ASKS.search, sentences(text)), text).strip(), words)


def _tidy(reply: Reply) -> str:
    return without_loops(whole_sentences(reply.text) if reply.cut else reply.text)


def _own_words(text: str, speaker: str, others: Sequence[str]) -> str:
    """The speaker's part of a reply, without a name label and without lines written for others."""
    names = either([speaker, *others])
    opening = rf"(?:^|(?<=[.!?。！？]) )[ \t>#-]{{0,8}}(?:{NUMBER} ?)?"  # of a line or a sentence
    label = rf"{opening}[*_\[]{{0,3}}({names})[*_\]]{{0,3}}(?: ?\([^()\n]*\))?[*_]{{0,3}} ?[:：](?:\*\*|__)?"
    before, *labelled = re.split(label, text, flags=re.IGNORECASE | re.MULTILINE)
    pairs = zip(labelled[::2], labelled[1::2], strict=True)
    own = [words for name, words in pairs if name.casefold() == speaker.casefold()]
    introduced = own and before.rstrip().endswith(":")  # "Here is my answer:"
    words = before if before.strip() and not introduced else own[0] if own else ""
    words = re.sub(rf"^{NUMBER}\s*|\n{NUMBER}.*", "", words.strip(), flags=re.DOTALL).strip()
    words = re.sub(rf"^As (?:an? |the )?{re.escape(speaker)}, (?=I\b)", "", words, flags=re.IGNORECASE)
    if len(words) > 1 and words[0] in '"“「' and not re.search('["“”「」]', words[1:-1]):
        words = words[1:].rstrip('"”」')
    return words

"""The language of a run, and the few words in a result that code writes."""

import re
from dataclasses import dataclass

from .text import DENSE

ALIASES = {
    "en": "English", "ko": "Korean", "한국어": "Korean", "ja": "Japanese", "日本語": "Japanese",
    "zh": "Chinese", "中文": "Chinese", "th": "Thai", "de": "German", "es": "Spanish", "fr": "French",
    "it": "Italian", "nl": "Dutch", "no": "Norwegian", "pt": "Portuguese", "ru": "Russian",
}  # fmt: skip
CHARACTERS_A_WORD = {"Japanese": 2, "Chinese": 2, "Thai": 5}

# English, Korean and Japanese.
_PHRASES = [
    ("Audience", "청중", "聴衆"),
    ("Answer", "결론", "結論"),
    ("Where each guest stands", "각자의 입장", "それぞれの立場"),
    ("The vote", "투표", "投票"),
    ("Checks", "근거 확인", "根拠の確認"),
    ("Sources", "출처", "出典"),
    ("Criteria met", "충족한 기준", "満たした基準"),
    ("Still open", "남은 과제", "残る課題"),
    ("Failed", "실패한 작업", "失敗したタスク"),
    ("Chairs the discussion, and takes no side.", "토론을 이끌며 어느 편도 들지 않는다.", "議論を進行し、どちらの側にも立たない。"),
    ("What is your view?", "어떻게 생각하십니까?", "どうお考えですか。"),
    ("What do you know that the others have not heard?", "다른 분들이 아직 듣지 못한 사실이 있습니까?", "皆さんがまだ知らないことを何かご存じですか。"),
    ("Which option do the facts rule out?", "사실에 비추어 제외할 선택지는 무엇입니까?", "事実から見て、外すべき選択肢はどれですか。"),
    ("No recommendation: the small model's choice changed with the order in which it saw the choices. A larger model can weigh them.", "권고 없음: 소형 모델의 선택이 선택지의 순서에 따라 달라졌습니다. 더 큰 모델로 판단해 보십시오.", "推奨なし：小型モデルの選択が選択肢の順序によって変わりました。より大きなモデルで検討してください。"),
    ("Please go on.", "계속해 주십시오.", "続けてください。"),
    ("Thank you all. That closes our discussion.", "모두 감사합니다. 토론을 마치겠습니다.", "皆さん、ありがとうございました。これで議論を終わります。"),
    ("The panel reached no written answer.", "패널의 결론을 글로 정리하지 못했습니다.", "パネルの結論を文章にまとめられませんでした。"),
    ("{supported} of {all} claims are supported by their sources.", "주장 {all}개 가운데 {supported}개가 출처로 확인되었습니다.", "主張{all}件のうち、{supported}件が出典で裏づけられました。"),
    ("Every document was read.", "모든 문서를 읽었습니다.", "すべての文書を読みました。"),
    ("Documents read: {read} of {documents} in full, {partly} in part and {unread} not at all.", "문서 {documents}개 가운데 {read}개는 전부, {partly}개는 일부만 읽었고 {unread}개는 읽지 않았습니다.", "文書{documents}件のうち、{read}件は全体、{partly}件は一部を読み、{unread}件は読んでいません。"),
    ("Files left out: {left_out}.", "제외한 파일: {left_out}개.", "除外したファイル: {left_out}件。"),
    ("the documents", "문서", "文書"),
    ("It speaks of all of {name}, of which {share} was read.", "{name} 전체에 관한 주장이지만 {share}만 읽었습니다.", "{name}全体についての主張ですが、読んだのは{share}です。"),
    ("It speaks of all of {name}, but rests on a sample.", "{name} 전체에 관한 주장이지만 일부 표본에만 근거합니다.", "{name}全体についての主張ですが、根拠は一部の標本だけです。"),
    ("The source gives {figure} for something else.", "출처에서는 다른 항목의 수치입니다: {figure}", "出典では、{figure}は別の項目の数値です。"),
    ("The source says the opposite.", "출처의 내용은 그 반대입니다.", "出典には逆のことが書かれています。"),
    ("No source holds {figure}, and no sum gives it.", "어느 출처에도 없고 계산으로도 나오지 않는 수치입니다: {figure}", "{figure}はどの出典にもなく、計算でも得られません。"),
    ("{figure} comes from a sum with an input that has no source.", "출처 없는 값으로 계산한 수치입니다: {figure}", "{figure}は、出典のない値を使った計算の結果です。"),
    ("No model judged it.", "모델이 판정하지 않았습니다.", "モデルによる判定はしていません。"),
    ("The checker gave no verdict on it.", "검토 모델이 판정을 내리지 않았습니다.", "検証モデルは判定を返しませんでした。"),
    ("The budget left no room to check it.", "예산이 부족해 확인하지 못했습니다.", "予算が足りず、確認できませんでした。"),
    ("No text was read at the place that it cites.", "인용한 곳에서 읽은 내용이 없습니다.", "引用先の本文は読まれていません。"),
    ("The checker read part of a long source, and did not find it.", "긴 출처의 일부만 읽었고, 그 안에서는 찾지 못했습니다.", "長い出典の一部だけを読み、その中には見つかりませんでした。"),
    ("The checker agreed, but gave no quote that the source holds.", "검토 모델은 동의했지만 출처에 있는 인용문을 제시하지 못했습니다.", "検証モデルは同意しましたが、出典にある引用を示せませんでした。"),
    ("It rests on a model's own words. No document or tool confirms it.", "모델의 말에만 근거하며, 문서나 도구로 확인되지 않았습니다.", "根拠はモデル自身の発言だけで、文書やツールの裏づけはありません。"),
    ("The source does not say so.", "출처에 그런 내용이 없습니다.", "出典にそのような記述はありません。"),
    ("The source does not have the words {words}.", "출처에 없는 인용문입니다: {words}", "出典に{words}という文言はありません。"),
    ("The cited text does not hold {figure}, and no sum gives it.", "인용한 곳에 없고 계산으로도 나오지 않는 수치입니다: {figure}", "{figure}は引用箇所になく、計算でも得られません。"),
    ("{sum} gives {value}, not {figure}.", "계산이 맞지 않습니다: {sum} = {value} ≠ {figure}", "{sum}は{figure}ではなく{value}です。"),
    ("{figure} is a model's own figure.", "모델이 스스로 내놓은 수치입니다: {figure}", "{figure}はモデル自身が出した数値です。"),
    ("The answer cites no source, so nothing in it was checked.", "출처를 밝힌 주장이 없어 확인한 내용이 없습니다.", "出典のある主張がないため、何も確認していません。"),
    ("This run had no documents and no tools. Any fact that you did not give it is the model's own, and unchecked.", "문서와 도구 없이 실행했습니다. 직접 알려 주신 것 외의 사실은 모델의 지식이며 확인되지 않았습니다.", "文書もツールも使っていません。お伝えいただいた以外の事実はモデル自身の知識で、未確認です。"),
]  # fmt: skip
PHRASES = {
    "Korean": {english: korean for english, korean, _ in _PHRASES},
    "Japanese": {english: japanese for english, _, japanese in _PHRASES},
}


@dataclass(frozen=True)
class Language:
    """No language is guessed. A model is told the user's choice, or else to follow the user's own words."""

    chosen: str | None
    script: str | None  # "Korean" or "Japanese", where most words are written so

    @classmethod
    def of(cls, text: str, chosen: str | None = None) -> "Language":
        korean, other = len(re.findall("[가-힣]+", text)), len(re.findall("[A-Za-z]+", text))
        japanese = len(re.findall(f"[{DENSE}]", text)) / 2 if re.search("[ぁ-ヿ]", text) else 0
        script = (
            None if max(korean, japanese) < max(other, 1) else "Korean" if korean > japanese else "Japanese"
        )
        return cls(
            chosen and ALIASES.get(chosen.lower().split("-")[0], chosen[0].upper() + chosen[1:]), script
        )

    @property
    def name(self) -> str | None:
        return self.chosen or self.script

    def __str__(self) -> str:
        return self.chosen or "the language of the user's question"

    def length(self, words: int) -> str:
        """A number of words, in the unit that writers of this language count in."""
        each = CHARACTERS_A_WORD.get(self.name or "")
        return f"{words * each:,} characters" if each else f"{words:,} words"

    def bytes(self, words: float) -> int:
        """The usual size of this many words."""
        return int(words * {"Korean": 10.5, "Japanese": 7.5, "Thai": 15}.get(self.name or "", 6.2))

    def say(self, phrase: str) -> str:
        return PHRASES.get(self.name or "", {}).get(phrase, phrase)

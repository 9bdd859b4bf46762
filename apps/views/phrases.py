"""The words that code adds to a memo, in the answer's language."""

# ruff: noqa: E501

from ...services.language import Language

# English, Korean and Japanese.
_PHRASES = [
    ("Notes", "주석", "注"),
    ("Note", "주석", "注"),
    ("Answer", "결론", "結論"),
    ("Cells", "셀", "セル"),
    ("Sheet", "시트", "シート"),
    ("Rows", "행 수", "行数"),
    ("Rows on the sheet", "시트에 실린 행 수", "シートの行数"),
    ("Source", "출처", "出典"),
    ("Sources", "출처", "出典"),
    ("Checks", "근거 확인", "根拠の確認"),
    ("Queries", "쿼리", "クエリ"),
    ("unsupported", "근거 없음", "裏づけなし"),
    ("unconfirmed", "미확인", "未確認"),
    ("supported", "확인됨", "確認済み"),
    ("page {}", "{}쪽", "{}ページ"),
    ("pages {}", "{}쪽", "{}ページ"),
    ("line {}", "{}행", "{}行目"),
    ("lines {}", "{}행", "{}行目"),
    ("Worked out from {}", "{}에서 계산", "{} から算出"),
    ("the values that were extracted from the documents", "문서에서 추출한 값", "文書から抽出した値"),
    ("query {}", "쿼리 {}", "クエリ{}"),
    ("the tool {}", "도구 {}", "ツール{}"),
    ("read by OCR", "OCR로 읽음", "OCRで読み取り"),
    ("The first {} of {} rows.", "전체 {1}행 가운데 처음 {0}행입니다.", "全{1}行のうち最初の{0}行です。"),
    ("A chart could not be drawn.", "차트를 그리지 못했습니다.", "グラフを描けませんでした。"),
    ("The document was read in full.", "문서를 모두 읽었습니다.", "文書は全文を読みました。"),
    ("Both documents were read in full.", "문서 2개를 모두 읽었습니다.", "文書2件はすべて全文を読みました。"),
    ("All {} documents were read in full.", "문서 {}개를 모두 읽었습니다.", "文書{}件はすべて全文を読みました。"),
    ("Documents read in full: {} of {}.", "문서 {1}개 가운데 {0}개를 끝까지 읽었습니다.", "文書{1}件のうち{0}件を全文読みました。"),
    ("Read in part: {}.", "일부만 읽은 문서: {}개.", "一部のみ読んだ文書: {}件。"),
    ("Not read: {}.", "읽지 않은 문서: {}.", "読んでいない文書: {}。"),
    ("Left out: {}.", "제외된 파일: {}.", "除外したファイル: {}。"),
    ("{} and {} more", "{} 외 {}개", "{}ほか{}件"),
    ("The figures and cited facts were checked against the sources.", "수치와 인용한 사실은 출처와 대조해 확인했습니다.", "数値と引用した事実は出典と照合済みです。"),
    ("Claims supported by their sources: {} of {}. Marked in the text: {}.", "주장 {1}개 가운데 {0}개가 출처로 뒷받침됩니다. 본문에 표시: {2}.", "主張{1}件のうち{0}件が出典で裏づけられています。本文中に表示: {2}。"),
    ("{} unsupported", "근거 없음 {}개", "裏づけなし{}件"),
    ("{} unconfirmed", "미확인 {}개", "未確認{}件"),
    ("Nothing here was checked against a source.", "출처와 대조해 확인한 내용은 없습니다.", "出典と照合した内容はありません。"),
    ("The work was cut short by a limit, so this answer may be incomplete.", "한도에 이르러 작업이 중단되었으므로 답이 불완전할 수 있습니다.", "上限に達して作業を打ち切ったため、回答は不完全な場合があります。"),
    ("No answer was written. This is a list of the results so far, put together by code.", "모델이 답을 쓰지 못해, 지금까지의 결과를 코드가 모았습니다.", "モデルが回答を書かなかったため、ここまでの結果をコードがまとめました。"),
    ("A part of this answer is missing.", "답의 일부가 빠져 있습니다.", "回答の一部が欠けています。"),
    ("Some of the work is still open.", "아직 남은 작업이 있습니다.", "未完了の作業が残っています。"),
]  # fmt: skip
PHRASES = {
    "Korean": {english: korean for english, korean, _ in _PHRASES},
    "Japanese": {english: japanese for english, _, japanese in _PHRASES},
}


def phrase(language: Language, english: str, *values: object) -> str:
    shown = (f"{value:,}" if isinstance(value, int) else value for value in values)
    return PHRASES.get(language.name or "", {}).get(english, english).format(*shown)

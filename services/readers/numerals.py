"""A clause's number, in the style of its list."""

import re

ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
# Each style is named by its numeral for 1.
COUNTING = {"一": "零一二三四五六七八九十百", "壹": "零壹贰叁肆伍陆柒捌玖拾佰"}
SEQUENCES = {
    "①": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "甲": "甲乙丙丁戊己庚辛壬癸",
    "가": "가나다라마바사아자차카타파하",
    "ㄱ": "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ",
    "ア": "アイウエオカキクケコサシスセソタチツテトナニヌネノ",
    "イ": "イロハニホヘトチリヌルヲワカヨタレソツネナラム",
    "а": "абвгдежзиклмнопрстуфхцчшщ",
}


def numeral(number: int, first: str) -> str:
    if first in ("a", "A") and 0 < number < 1000:
        return chr(ord(first) + (number - 1) % 26) * ((number + 25) // 26)
    if first in ("i", "I") and 0 < number < 4000:
        text = ""
        for letters, worth in ROMAN.items():
            times, number = divmod(number, worth)
            text += letters * times
        return text.upper() if first == "I" else text
    if (signs := COUNTING.get(first)) and 0 < number < 1000:
        places = zip(f"{number:03}", (signs[11], signs[10], ""), strict=True)
        text = "".join(signs[int(digit)] + (unit if digit != "0" else "") for digit, unit in places)
        return re.sub("^一十", "十", text.strip("零"))
    if 0 < number <= len(SEQUENCES.get(first, "")):
        return SEQUENCES[first][number - 1]
    return str(number).zfill(len(first) or 1)

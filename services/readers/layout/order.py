"""The order in which lines are read.

A PDF's order of drawing mostly follows its columns, so it is kept unless the words' places speak against it.
"""

import math
from bisect import bisect
from itertools import groupby, pairwise

from .words import NUMBER, PROSE_WIDTH, Line, Word, is_long, level_lines, phrases_of, text_of


def gathered(lines: list[Line]) -> list[Line]:
    """A form's values, or a table's column, may be drawn after the lines that they belong in."""
    passes: list[list[Line]] = []  # each runs down the page
    for line in lines:
        if passes and line[0].high < passes[-1][-1][-1].high - line[0].size / 4:
            passes[-1].append(line)
        else:
            passes.append([line])
    kept: list[Line] = []
    row: Line = []  # the last line that was given a cell
    for each in passes:
        recent = kept[-200:]  # a map has thousands of labels
        floor = min((line[0].low for line in recent), default=math.inf)
        hosts = [next((host for host in recent if _belongs(line, host)), None) for line in each]
        is_stray = 2 * sum(map(bool, hosts)) >= sum(line[0].high > floor for line in each)
        for host in [row, *([] if hosts[0] else kept[-1:])]:
            if host and _is_next_cell(each[0], host):
                hosts[0], is_stray = host, True
                break
        for line, host in zip(each, hosts, strict=True):
            if host and is_stray and not _overlaps(line, host):
                host[:] = sorted(
                    [*(w for w in host if w.text.strip("_")), *line], key=lambda word: word.start
                )
                row = host if line is each[0] else row
            else:
                kept.append(line)
    return kept


def _is_next_cell(line: Line, row: Line) -> bool:
    """A cell that is centred in its row may begin some lines higher or lower than the row's first."""
    is_near = abs(line[0].low - row[0].low) < 2.5 * row[0].size and line[0].turn == row[0].turn != 3
    return is_near and row[-1].end < line[0].start and not is_long(phrases_of(row)[0])


def _overlaps(line: Line, host: Line) -> bool:
    printed = (word for word in host if "_" not in word.text and word.text.strip(".…"))
    return any(word.start < new.end - 1 and new.start < word.end - 1 for word in printed for new in line)


def _belongs(line: Line, host: Line) -> bool:
    is_level = abs(line[0].low - host[0].low) < 0.45 * host[0].size and line[0].turn == host[0].turn != 3
    if not is_level or _overlaps(line, host):
        return False
    words = [word for word in host if word.text.strip("_.…")]
    before = [word for word in words if word.start < line[0].start]
    if before and (len(before) < len(words) or before[-1].text.endswith((":", "：", "_"))):
        return True
    if min(abs(line[0].start - host[-1].end), abs(host[0].start - line[-1].end)) < host[0].size / 2:
        return True
    own, cells = phrases_of(line), phrases_of(host)
    if before and NUMBER.fullmatch(text_of(own[0])):
        return True
    return len(own) + len(cells) > 2 or not (is_long(own[0]) or is_long(cells[0]))


def by_column(lines: list[Line]) -> list[Line]:
    """Columns of prose that were taken row by row are put one after the other."""
    gutters = [
        right[0].start - right[0].size / 2
        for line in lines
        for left, right in pairwise(phrases_of(line))
        if is_long(left) and is_long(right)
    ]
    if len(gutters) < 2:
        return lines
    near = lines[0][0].size / 2
    gutter = max(sorted(gutters), key=lambda x: sum(0 <= other - x < near for other in gutters))
    ordered: list[Line] = []
    for is_crossed, run in groupby(
        lines, lambda line: any(p[0].start < gutter < p[-1].end for p in phrases_of(line))
    ):
        run = list(run)
        words = [word for line in run for word in line]
        sides = [
            level_lines(word for word in words if (word.start > gutter) == is_right)
            for is_right in (False, True)
        ]
        if not is_crossed and all(map(_is_prose, sides)):
            ordered += [line for side in sides for line in by_column(side)]
        else:
            ordered += by_column(run) if len(run) < len(lines) else run
    return ordered


def _is_prose(lines: list[Line]) -> bool:
    """Unlike a table's cells, its lines are long, and many begin inside a sentence."""
    firsts = [phrases_of(line)[0] for line in lines]
    going_on = sum(first[0].text[0].isalpha() and not first[0].text[0].isupper() for first in firsts)
    return len(lines) > 1 and sum(map(is_long, firsts)) >= 0.6 * len(lines) and going_on >= 0.3 * len(lines)


def scanned_lines(words: list[Word]) -> list[Line]:
    """A scan has no order of drawing. Each word is a whole phrase."""
    flows = [flow for flow in _flows(words) if len(flow) > 2 and _is_prose([[word] for word in flow])]
    flows = [
        a for a in flows if any(a is not b and a[-1].high < b[0].low and b[-1].high < a[0].low for b in flows)
    ]
    flow_of = {word: flow for flow in flows for word in flow}

    def is_in_columns(row: Line) -> bool:
        return any(
            flow[-1].low - 2 * flow[0].size < row[0].high and row[0].low < flow[0].high for flow in flows
        )

    lines: list[Line] = []
    for has_columns, run in groupby(level_lines(words), is_in_columns):
        if not has_columns:
            lines += by_column(list(run))
            continue
        band = [word for row in run for word in row]
        heads = [word for word in band if word in flow_of and flow_of[word][0] is word]
        lefts = sorted(head.start - 3 * head.size for head in heads)
        lefts = [b for a, b in pairwise(lefts) if b - a > PROSE_WIDTH * heads[0].size]
        for column in range(len(lefts) + 1):
            own = [word for word in band if bisect(lefts, word.start) == column]
            pieces = [[[word] for word in flow_of[head]] for head in own if head in heads]
            pieces += [[row] for row in level_lines(word for word in own if word not in flow_of)]
            lines += [line for piece in sorted(pieces, key=lambda piece: -piece[0][0].high) for line in piece]
    return lines


def _flows(words: list[Word]) -> list[list[Word]]:
    """Phrases that stand one under the other and share an edge, also where they run around a picture."""
    flows: list[list[Word]] = []
    for word in sorted(words, key=lambda word: -word.high):
        for flow in flows:
            is_under = 0.5 * word.size < flow[-1].high - word.high < 2.2 * word.size
            edges = (min(abs(each.start - word.start), abs(each.end - word.end)) for each in flow[-3:])
            if (
                is_under
                and min(edges) < 2 * word.size
                and word.end - word.start < 1.9 * max(w.end - w.start for w in flow)
            ):
                flow.append(word)
                break
        else:
            flows.append([word])
    return flows

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from hoofprint.output.diff.lines import text_diff

texts = st.lists(st.sampled_from("aaabbcdefghijkl"), max_size=30)


def patched(old, diff):
    new, read = [], 0
    for line in diff:
        if hunk := re.fullmatch(r"@@ -(\d+),(\d+) \+(\d+),(\d+) @@", line):
            start, size, new_start, new_size = map(int, hunk.groups())
            new += old[read : (read := start - bool(size))]
            assert len(new) == new_start - bool(new_size)
            continue
        if line[0] != "+":
            assert old[read] == line[1:]
            read += 1
        if line[0] != "-":
            new.append(line[1:])
    return new + old[read:]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(texts, texts)
def test_it_turns_one_text_into_the_other(old, new):
    diff = text_diff("\n".join(old), "\r\n".join(new))
    assert patched(old, diff) == new
    assert bool(diff) == (old != new)


def test_a_moved_line_is_two_small_hunks():
    lines = [f"line {n}" for n in range(100)]
    assert text_diff("\n".join(lines), "\n".join([lines[-1], *lines[:-1]])) == [
        *("@@ -1,3 +1,4 @@", "+line 99", " line 0", " line 1", " line 2"),
        *("@@ -97,4 +98,3 @@", " line 96", " line 97", " line 98", "-line 99"),
    ]


def test_thousands_of_changed_queues_show_only_their_changes():
    old, new = (
        "".join(f"name: q{n}\nmax:\n  {n % 200 + k}\n" for n in range(3000)) for k in (0, 4)
    )
    assert sum(line.startswith("-") for line in text_diff(old, new)) == 3000

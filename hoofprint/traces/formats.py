"""Tells a trace's format from its content, and hands it to that format's reader."""

from collections.abc import Iterator
from itertools import chain

from hoofprint.domain.errors import InputError
from hoofprint.traces import openb, sacct, sacct_json, sheet, swf
from hoofprint.traces.history_sheet import HistorySheet
from hoofprint.traces.lines import Line, starts_json
from hoofprint.traces.model import Reading, ReadOptions
from hoofprint.traces.table import SEPARATORS, Table, first_lines, possible_headers


def recognise(rest: Iterator[Line], options: ReadOptions) -> Reading:
    head = first_lines(rest)
    lines = chain(head, rest)

    def read(table: Table, is_sacct: bool = False) -> Reading:
        reader = HistorySheet if options.history else sheet.Sheet
        return reader(table, is_sacct, options.zone).reading()

    if starts_json(next((text for _, text in head if not text.isspace()), "")):
        return read(sacct_json.table_of(lines), is_sacct=True)
    if swf.recognises(head):
        return swf.read(lines, options.history)
    candidates = [*sacct.with_own_delimiter(head), *possible_headers(head)]
    candidates.sort(key=lambda header: header.line)
    for header in candidates:
        if sacct.recognises(header) and (sacct.has_times(header) or sheet.needs_missing(header)):
            return read(sacct.table_of(header, lines, head), is_sacct=True)
        if openb.recognises_pods(header):
            return openb.read_pods(Table(header, lines), options.history)
        if not sheet.needs_missing(header):
            return read(Table(header, lines, header.separator in SEPARATORS))
    if implied := sacct.implied_header(candidates):
        return read(sacct.table_of(implied, lines, head), is_sacct=True)
    for header in candidates:
        if sheet.needs_missing(header) == 1:  # its reader says what is missing
            return read(Table(header, lines, header.separator in SEPARATORS))
    sacct.refuse_aligned_columns(head)
    raise InputError(
        "not a trace: expected the Standard Workload Format, the output of sacct, "
        "an openb pod list, or a CSV with a header such as submit,runtime,cpus"
    )

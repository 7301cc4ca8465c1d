"""Finding a name, and the stretches of the log that mention it."""

from hoofprint.domain.settings import ROOT
from hoofprint.output.answers import Answer
from hoofprint.report.overview.building import Coverage, Overview
from hoofprint.timetravel.answers import Subject
from hoofprint.timetravel.excerpts import Ranges


class Match(Answer, frozen=True):
    subject: Subject
    label: str  # what matched: its name, or what people call it
    seq: int  # the first event that mentions it


def search_names(overview: Overview, text: str, most: int) -> list[Match]:
    """Those that hold the text, in any letter case: the shortest first, and then the newest."""
    found = overview.cache.execute(
        """
        SELECT kind, name, partition, name AS label, min(first) AS seq, length(name) AS size
        FROM mentions WHERE instr(lower(name), lower(:text))
            AND (kind != 'queue' OR instr(name || '.', :root) = 1)
        GROUP BY name, kind, partition
        UNION ALL
        SELECT 'ask', key, partition, label, min(seq), length(label)
        FROM labels WHERE instr(lower(label), lower(:text)) AND label != key
        GROUP BY key, partition, label
        ORDER BY size, seq DESC LIMIT :most
        """,
        {"text": text, "most": most, "root": f"{ROOT}."},
    )
    return [Match(Subject(*row[:3]), *row[3:5]) for row in found]


def find_ranges(overview: Overview, subject: Subject, coverage: Coverage) -> Ranges:
    """What the overview does not cover yet is one range."""
    found = overview.cache.execute(
        "SELECT first - 1, min(last, :seq) FROM mentions WHERE name = :name AND kind = :kind "
        "AND partition = :partition AND first <= :seq ORDER BY first",
        {
            "name": subject.name,
            "kind": subject.kind,
            "partition": subject.partition,
            "seq": coverage.seq,
        },
    ).fetchall()
    return found if coverage.is_complete else [*found, (coverage.seq, coverage.events)]

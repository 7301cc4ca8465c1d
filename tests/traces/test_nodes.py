import pytest

from hoofprint.domain.errors import InputError
from hoofprint.traces import NodeSpec, read_nodes

GIB = 2**30


def test_openb(sample, saved):
    assert read_nodes(saved(sample("openb_nodes.csv"))) == [
        NodeSpec("plain", {"memory": 256 * GIB, "vcore": 32_000}, {}),
        NodeSpec(
            "fast", {"gpu-milli": 8000, "memory": 768 * GIB, "vcore": 96_000}, {"model": "V100"}
        ),
    ]


def test_plain(sample, saved):
    assert read_nodes(saved(sample("nodes.csv"))) == [
        NodeSpec("small", {"memory": 16 * GIB, "vcore": 7500}, {"rack": "1"}),
        NodeSpec(
            "big",
            {"fpga": 1200, "gpu": 4, "memory": 1536 * GIB, "vcore": 64_000},
            {"model": "V100", "rack": "2"},
        ),
    ]


def test_a_spreadsheet_with_labels(saved):
    text = "Our nodes;;;;\r\nHost;Cores;RAM;label:Row;Labels\r\n;;;;\r\nn1;1,5;2 GB;7;a=b,c=d\r\n"
    assert read_nodes(saved(text)) == [
        NodeSpec("n1", {"memory": 2 * 10**9, "vcore": 1500}, {"Row": "7", "a": "b", "c": "d"})
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,cpu\na,1\na,2", "line 3: the node 'a' is listed twice"),
        ("name,cpu\na,0", "line 2: the node 'a' has no resources"),
        ("name,cpu\na,-1", "line 2: 'cpu': '-1' is negative"),
        ("name,cpu\na,8\nTotal,8", "line 3: .* row of totals"),
        ("name,cpu,fpga\na,1,2\nb,1,two", "line 3: 'fpga': 'two' is not a quantity"),
        ("name,zone\na,b", "no column for a resource"),
        ("name,cpu\n", "no nodes"),
        ("cpu,memory\n1,1Gi", "not a node list"),
    ],
)
def test_refusals(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_nodes(saved(text))

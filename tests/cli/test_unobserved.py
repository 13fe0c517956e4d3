"""A table whose column misspells a node of a network."""

NETWORK = """
network n {}
variable smoke { type discrete [2] { yes, no }; }
variable xray { type discrete [2] { yes, no }; }
probability (smoke) { table 0.5, 0.5; }
probability (xray | smoke) { (yes) 0.9, 0.1; (no) 0.2, 0.8; }
"""


def test_a_misspelt_node_is_pointed_out(cli, write):
    network = write("n.bif", NETWORK)
    done = cli("decide", network, write("typo.csv", "smok,xray\nyes,no\n"))
    assert "the column 'smok' is not read; did you mean 'smoke'?" in done.err
    assert "not observed" not in cli("decide", network, write("fine.csv", "xray\nno\n")).err

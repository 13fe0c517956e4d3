import zhice
from zhice import examples


def test_the_freight_tariff(cli):
    kb = zhice.load(examples.find("freight").folder / "freight.kb")
    size = {"weight": 42, "length": 130, "width": 40, "height": 35}
    found = kb.decide({"country": "GB", "service": "standard", "shipped": "2026-11-30", **size})
    assert (found["freight"], found["total"]) == (45 + 1.5 * 12, 109.54)
    assert "tariff.xlsx, Zones!B5" in cli("demo", "freight").out

import json

import pytest


@pytest.mark.parametrize(
    "text",
    [
        "name,x,y\na,0,0\nb,3,4\nc,0,4\nd,3,0\n",
        "Our stops\n\nY (km);load;X (km);City\n0;1;0;a\n4;1;3,0;b\n4;1;0;c\n0;1;3;d\n",
        ",a,b,c,d\na,0,5,4,3\nb,5,0,3,4\nc,4,3,0,5\nd,3,4,5,0\n",
        "to,a,b,c,d\na,,5,4,3\nb,,,3,4\nc,,,,5\nd,,,,\n",
        "a,b,c,d\n0,5,4,3\n5,0,3,4\n4,3,0,5\n3,4,5,0\n",
        "from,to,distance\na,b,5\na,c,4\na,d,3\nb,c,3\nb,d,4\nc,d,5\n",
    ],
)
def test_tables_of_points_and_of_distances(cli, write, text):
    found = json.loads(cli("tour", write("stops.csv", text), "--json").out)
    assert found["length"] == 14 and "".join(found["tour"]) in ("acbd", "adbc")


def test_tsplib_keeps_its_numbers_and_is_drawn(cli, write, tmp_path):
    head = "NAME: t\r\nDIMENSION: 3\r\nEDGE_WEIGHT_TYPE: EUC_2D\r\nNODE_COORD_SECTION\r\n"
    path = write("t.tsp", head + "7 0 0\r\n8 3 0\r\n9 3 4\r\n")
    found = json.loads(cli("tour", path, "--json", "--draw", tmp_path / "t.svg").out)
    assert (found["length"], sorted(found["tour"])) == (12, [7, 8, 9])
    assert "length 12" in (tmp_path / "t.svg").read_text()


def test_latitude_and_longitude_give_kilometres(cli, write):
    run = cli("tour", write("a.csv", "城市,纬度,经度\n甲,0,0\n乙,0,1\n"))
    assert run.out.startswith("length 222.39") and "甲 → 乙 → 甲" in run.out


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,0\n1,2\n3,4\n", "no header"),
        ("p,q\n1,2\n3,4\n", "--columns"),
        ("x,y\n1,2\n3,\n", "row 2 under the header: y is empty"),
        ("lat,lon\n100,2\n3,4\n", "row 1"),
        ("x,y\n1,2\n", "two cities"),
        ("name,x,y\na,1,2\nb,3,4\nTotal,4,6\n", "not a place"),
        ("from,to,distance\na,b,1\nb,c,1\n", "no distance between a and c"),
    ],
)
def test_bad_tables(cli, write, text, message):
    run = cli("tour", write("stops.csv", text))
    assert run.status == 2 and message in run.err

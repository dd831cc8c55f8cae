"""`roadlens waypoint`, on a road along +x whose lane -1 has its centre at y = 2."""

import csv
import io
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadlens.cli import points_file, waypoint
from tests.e2e.scenes import opendrive, quick, road

CLEAN = "x,y,z\n20.5,2.25,0\n1150.125,-3,1.5\n"


@pytest.fixture
def lanes(command):
    def run(content, *options, map_name="road.xodr"):
        Path("points.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return command("waypoint", map_name, "points.csv", *options)

    return run


def rows(done):
    assert done.status == 0, done.err
    return list(csv.DictReader(io.StringIO(done.out)))


def numbers(row, *names):
    return [float(row[name]) for name in names]


def test_each_point_gets_its_lane_and_bounds_on_its_distance(lanes):
    near, far = rows(lanes("x,y,z\n20.5,2.25,0\n150,-6,3\n"))
    place = ("point", "found", "road_id", "lane_id", "lane_type")
    assert [near[name] for name in place] == ["1", "true", "main", "-1", "driving"]
    assert numbers(near, "s", "lane_x", "lane_y", "lane_yaw") == [20.5, 20.5, 2, 0]
    assert numbers(near, "lane_width", "lateral_offset") == [4, 0.25]
    assert (far["lane_id"], abs(float(far["lane_yaw"]))) == ("1", 180)
    lower, upper = numbers(far, "distance_lower", "distance_upper")
    assert lower <= 5 <= upper <= lower + 1e-6


def test_modes_and_lane_types_choose_the_query(lanes):
    points = "x,y,z\n20,5,0\n20,1,0\n"
    off, on = rows(lanes(points, "--mode", "inside"))
    assert (off["found"], off["y"], off["road_id"], off["s"]) == ("false", "5.0", "", "")
    assert on["lane_id"] == "-1"
    found = rows(lanes(points, "--lane-type", "driving,sidewalk"))
    assert [row["lane_type"] for row in found] == ["sidewalk", "driving"]
    unproved = rows(lanes(points, "--mode", "carla"))[0]
    assert unproved["lane_id"] == "-1" and "distance_lower" not in unproved

    Path("twice.xodr").write_bytes(opendrive(road("a"), road("b")))
    both = rows(lanes(points, "--mode", "containing", map_name="twice.xodr"))
    assert [(row["point"], row["road_id"]) for row in both] == [("1", ""), ("2", "a"), ("2", "b")]


def test_opendrives_frame_has_y_to_the_left(lanes):
    # The road climbs along OpenDRIVE's +y, so its right lane is at x = 2.
    Path("north.xodr").write_bytes(opendrive(road(heading=1.5707963267948966, slope=1)))
    (row,) = rows(lanes("x,y,z\n2.5,30,30\n", "--frame", "opendrive", map_name="north.xodr"))
    assert row["lane_id"] == "-1"
    assert numbers(row, "y", "lane_x", "lane_y", "lane_yaw", "lane_pitch") == [30, 2, 30, 90, -45]


def test_points_come_from_options_or_standard_input_too(lanes, command, monkeypatch):
    expected = lanes(CLEAN)
    points = ("--point", 20.5, 2.25, 0, "--point", 1150.125, -3, 1.5)
    assert command("waypoint", "road.xodr", *points) == expected
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert command("waypoint", "road.xodr", "-", "--out", "lanes.csv").out == ""
    assert Path("lanes.csv").read_text() == expected.out


def test_batches_join_into_one_table(lanes, monkeypatch):
    points = "x,y,z,name\n" + "".join(f"{x},2,0,p{x}\n" for x in range(10))
    whole = lanes(points, "--keep", "name").out
    monkeypatch.setattr(waypoint, "_BATCH", 3)
    batched = lanes(points, "--keep", "name")
    assert batched.out == whole and "10/10" in batched.err
    assert "line 12: " in lanes(points + "1e10,0,0,far\n").err


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), []),
        (CLEAN.replace("\n", "\r"), []),
        ("sep=;\nX;Y;Z\n20,5;2,25;0\n1.150,125;-3;1,5", []),
        ("x\ty\tz\n20,5\t2,25\t0\n1\xa0150,125\t\u22123\t1,5\n", []),
        ('"x","y","z"\n"20.50","2.25","0"\n"1,150.125","-3","1.5E+00"\n', []),
        ("Survey, May,,\n,,\n Z (m), y [m], x_m,,\n0, 2.25, 20.5,,\n,,\n\n1.5,-3,1150.125\n", []),
        ("x,y,z,note\n20.5,2.25,0,Straße\n1150.125,-3,1.5\n".encode("cp1252"), []),
        (CLEAN.replace(",", "\t").encode("utf-16"), ["--encoding", "utf-16"]),
        (CLEAN.replace("x,y,z", "East,North,Up"), ["--columns", "east,north,up"]),
    ],
)
def test_a_file_as_a_spreadsheet_saves_it_gives_the_same_answer(lanes, content, options):
    assert rows(lanes(content, *options)) == rows(lanes(CLEAN))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", ["no header row", "x, y, z"]),
        ("20,2,0\n", ["no header row", "--columns"]),
        ("x,y\n20,2\n", ["no column z", "--z"]),
        ("x,y,z,X\n1,2,3,4\n", ["two columns are named x"]),
        ("x;y;z\n1;2;3\n1.234;2;0\n", ["line 3", "'1.234'", "--decimal"]),
        ('x,y,z\n"1,234",2,0\n', ["line 2", "'1,234'", "--decimal"]),
        ("x;y;z\n1,5;2;0\n1.5;2;0\n", ["line 3", "'1.5'", "decimal comma"]),
        ("x,y,z\n20,5,2,25,0\n", ["line 2", "5 cells"]),
        ("x,y,z\n1,2,3\n\n1,,3\n", ["line 4", "y is empty"]),
        ("name,x,y,z\na,1,2,3\nTotal,1,2,3\n", ["line 3", "row of totals"]),
        ("x,y,z\n1,2,3\nm,m,m\n", ["line 3", "x is 'm'"]),
        ("x,y,z\nnan,2,3\n", ["'nan'"]),
        ("x,y,z\n1_0,2,3\n", ["'1_0'"]),
        ("x,y,z\n1e999,2,3\n", ["line 2", "too large"]),
        ("x,y,z\n1,2,3\n1e10,2,3\n", ["line 3"]),
        ('x,y,z,note\n1,2,3,ok\n1,2,3,"open\n4,5,6,\n', ["after line 2", "quotes"]),
        (CLEAN.encode("utf-16"), ["--encoding utf-16"]),
    ],
)
def test_a_doubtful_file_gets_a_message_and_no_output(lanes, content, words):
    lanes(content, "--out", "lanes.csv").assert_fails("points.csv", *words)
    assert not Path("lanes.csv").exists()


def test_options_settle_what_a_file_leaves_open(lanes):
    for mark, x in (("point", 1.234), ("comma", 1234)):
        (row,) = rows(lanes("x;y\n1.234;2\n", "--decimal", mark, "--z", 7))
        assert numbers(row, "x", "y", "z") == [x, 2, 7]
    assert rows(lanes("x,y,z\n")) == []
    lanes(CLEAN, "--out", "./points.csv").assert_fails("would overwrite")
    assert Path("points.csv").read_text() == CLEAN


def test_text_stays_text_in_the_output(lanes):
    Path("odd.xodr").write_bytes(opendrive(road("=1+1")))
    points = 'x,y,z,s,note\n1,2,0,-4.5,"say ""a, b""\nand c"\n1,2,0,-2+3,@me\n'
    first, second = rows(lanes(points, "--keep", "s,note", map_name="odd.xodr"))
    assert [first[name] for name in ("road_id", "input_s")] == ["'=1+1", "-4.5"]
    assert first["note"] == 'say "a, b"\nand c'
    assert (second["input_s"], second["note"]) == ("'-2+3", "'@me")


@quick
@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from([(".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", " ")]),
)
def test_numbers_are_read_in_any_locale(centimetres, delimiter, marks):
    local = str.maketrans({".": marks[0], ",": marks[1]})
    text = io.StringIO()
    cells = [[f"{value / 100:,.2f}".translate(local), "a"] for value in centimetres]
    csv.writer(text, delimiter=delimiter).writerows([["x", "name"], *cells])
    table = points_file.read_table(text.getvalue().encode(), "file", ["x"], "utf-8")
    read = points_file.read_numbers(table, ["x"], None)
    assert read[:, 0].tolist() == [value / 100 for value in centimetres]

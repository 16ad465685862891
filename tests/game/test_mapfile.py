import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from battleship import BattleshipError, Rules, generate_maps, load_maps, save_maps
from battleship.arena.referee import play_games
from battleship.game.mapfile import MAX_BYTES

ROOT = Path(__file__).parents[2]
CONTEST_MAPS = ROOT.parent / "shared/contest-maps"
SAMPLE = ROOT / "testRuns/quickRun.json"
TEXT = SAMPLE.read_text()


def grids(water="\0"):
    return [
        [[water if cell == "\0" else cell for cell in column] for column in json.loads(entry)]
        for entry in json.loads(TEXT)
    ]


def rows(water="."):
    return [["".join(column) for column in grid] for grid in grids(water)]


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    file = tmp_path_factory.mktemp("maps") / "my maps.json"

    def write_and_load(content):
        file.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return load_maps(file)

    return write_and_load


def test_a_grid_is_indexed_x_then_y():
    for board, grid in zip(load_maps(SAMPLE), grids(), strict=True):
        for symbol, ship in zip("CBcSD", board.ships, strict=True):
            assert {grid[x][y] for x, y in ship.cells} == {symbol}


def test_the_sample_comes_from_its_seed(tmp_path):
    save_maps(tmp_path / "maps.json", generate_maps(10, 100))
    assert (tmp_path / "maps.json").read_text() == TEXT


@pytest.mark.slow
@pytest.mark.parametrize("number", range(1, 11))
def test_no_small_seed_deals_a_test_file(number):
    maps = load_maps(ROOT / f"testRuns/run{number}.json")
    assert len(maps) == 1000
    assert all(generate_maps(1, seed) != maps[:1] for seed in range(101))


def test_scan_takes_as_long_as_the_last_ship_cell_in_the_file_says():
    last = [
        max(x + 10 * y for x in range(10) for y in range(10) if grid[x][y] != "\0")
        for grid in grids()
    ]
    turns = [game.turns for game in play_games("scan", load_maps(SAMPLE))]
    assert turns == [cell + 1 for cell in last]
    assert sum(turns) == 877


@pytest.mark.skipif(not CONTEST_MAPS.is_dir(), reason="needs the contest's own files")
@pytest.mark.parametrize(("name", "mean"), [("quickRun", 91.1), ("run1", 88.472)])
def test_the_contests_files_load_and_are_written_back_alike(tmp_path, name, mean):
    original = CONTEST_MAPS / f"{name}.json"
    maps = load_maps(original)
    scans = [max(x + 10 * y + 1 for ship in m.ships for x, y in ship.cells) for m in maps]
    assert sum(scans) / len(scans) == pytest.approx(mean)
    save_maps(tmp_path / "copy.json", maps)
    assert json.loads((tmp_path / "copy.json").read_bytes()) == json.loads(original.read_bytes())


@pytest.mark.parametrize(
    "rules", [Rules(20, 7, (9, 1, 1, 4), touching=False), Rules(1, 3, (2,)), Rules(3, 1, (1, 1))]
)
def test_other_rules_round_trip(tmp_path, rules):
    maps = generate_maps(20, 0, rules)
    save_maps(tmp_path / "maps.json", maps)
    assert load_maps(tmp_path / "maps.json", rules) == maps


FORMS = {
    **{code: TEXT.encode(code) for code in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32")},
    **{f"water {water!r}": grids(water) for water in ("\0", ".", " ", "", "0", "~", 0, 0.0, None)},
    **{f"rows with {water!r}": rows(water) for water in ("\0", ".", " ", "0")},
    "numbered ships": [[[".CBcSD".index(c) for c in column] for column in g] for g in grids(".")],
    "rows with commas": [[", ".join(column) for column in grid] for grid in grids("")],
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "ctrl-z": TEXT.encode() + b"\n\x1a",
    "rows inside strings": [json.dumps(grid) for grid in rows()],
    "lines of one text": ["\r\n".join(grid) + "\r\n" for grid in rows(" ")],
    **{
        f"JSON Lines of {name}": "".join(f"{json.dumps(one)}{end}" for one in maps).encode()
        for name, maps, end in [
            ("arrays", grids(), "\n"),
            ("rows", rows(), "\r\n\r\n"),
            ("strings", json.loads(TEXT), "\n"),
        ]
    },
    "a mixture": grids()[:3] + rows()[3:6] + json.loads(TEXT)[6:],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_saved_form_gives_the_same_maps(load, form):
    assert load(FORMS[form]) == load_maps(SAMPLE)


@pytest.mark.parametrize(
    "single", [grids()[0], grids(None)[0], grids("")[0], rows()[0], json.loads(TEXT)[0]]
)
def test_a_single_map_needs_no_outer_array(load, single):
    assert load(single) == load([single]) == load_maps(SAMPLE)[:1]


@pytest.mark.parametrize(
    ("rules", "mark"), [("contest", None), ("sea-battle", 1), ("natural", "#")]
)
def test_ships_marked_by_their_lengths_or_all_alike(tmp_path, rules, mark):
    maps, drawn = generate_maps(60, 0, rules), []
    for board in maps:
        marks = {cell: mark or ship.length for ship in board.ships for cell in ship.cells}
        drawn.append([[marks.get((x, y), 0) for y in range(10)] for x in range(10)])
    (tmp_path / "maps.json").write_text(json.dumps(drawn))
    loaded = load_maps(tmp_path / "maps.json", rules)
    assert [set(board.ships) for board in loaded] == [set(board.ships) for board in maps]


GOOD = ["CCCCC.....", "BBBB......", "ccc.......", "SSS.......", "DD........", *["." * 10] * 5]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({3: "SS........", 4: "S..DD....."}, "'S' is bent"),
        ({1: "BB.BB....."}, "'B' is bent or broken"),
        ({1: "BBB......."}, "'B' is too short: 3 cells, not 4"),
        ({4: "DDD......."}, "'D' is too long"),
        ({4: "." * 10}, "'D' is missing"),
        ({2: "CCC......."}, "'C' is ambiguous"),
        ({9: "X........."}, r"'X' at \(9, 0\) is no ship"),
        ({9: "." * 9}, "has 9 cells at x=9"),
        ({9: [True] * 10}, "true is neither water nor"),
        ({9: 7}, "one array or text for each x"),
    ],
)
def test_a_bad_map_is_named_with_its_file_and_cause(load, changes, cause):
    bad = [changes.get(x, column) for x, column in enumerate(GOOD)]
    with pytest.raises(BattleshipError, match=rf"my maps\.json, map 2: .*{cause}"):
        load([GOOD, bad, GOOD])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        ([], "no maps"),
        ({"maps": []}, "Expected a JSON array"),
        ([GOOD, GOOD[:9]], "map 2: .* 9 wide"),
        ([GOOD, json.dumps(GOOD)[:-1]], "map 2: Broken JSON .* cut short"),
        (TEXT[:500].encode(), "Broken JSON at line 2.* cut short"),
        (b'["a",]', "comma"),
        (f"{json.dumps(GOOD)}\n{json.dumps(GOOD)[:-1]}".encode(), "line 2.* cut short"),
        (f"{json.dumps(GOOD)}\n{json.dumps(GOOD[:9])}".encode(), "map 2: .* 9 wide"),
        (b"// maps\n[]", "line 1, column 1: expecting value at '// maps"),
        (b"\x89PNG\r\n", "not a text file"),
        (b"[" * 1_000_000, "nested too deeply"),
        (b"[" + b"9" * 10_000 + b"]", "absurdly long number"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_cause(load, content, cause):
    with pytest.raises(BattleshipError, match=rf"my maps\.json.*{cause}"):
        load(content)


def test_huge_and_missing_files_and_folders(tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    for name, cause in [("huge.json", "over 512 MB"), ("none", "No such file"), (".", "directory")]:
        with pytest.raises(BattleshipError, match=cause):
            load_maps(tmp_path / name)


def test_the_contests_spelling_of_a_path_works(monkeypatch):
    monkeypatch.chdir(ROOT)
    assert load_maps("testRuns\\quickRun.json") == load_maps(SAMPLE)


def check_maps_or_clear_error(load, content):
    try:
        outcome = load(content)
    except BattleshipError as error:
        outcome = str(error)
    if isinstance(outcome, str):
        assert "my maps.json" in outcome
        assert outcome.isprintable()
        assert len(outcome) < 400
    else:
        assert {tuple(ship.length for ship in m.ships) for m in outcome} == {(5, 4, 3, 3, 2)}


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text('[]"CcD. \0\n\ud800é'),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner) | inner.map(json.dumps),
    max_leaves=12,
)


@settings(max_examples=100)
@given(st.integers(0, 2200), st.integers(0, 12), st.binary(max_size=4))
def test_fuzzed_bytes(load, start, dropped, inserted):
    data = json.dumps(json.loads(TEXT)[:2]).encode()
    check_maps_or_clear_error(load, data[:start] + inserted + data[start + dropped :])


@pytest.mark.slow
@given(st.lists(st.integers(0, 9), max_size=3), JSON)
def test_fuzzed_values_at_every_depth(load, steps, value):
    holder = node = [grids()]
    index = 0
    for step in steps:
        node, index = node[index], step
    node[index] = value
    check_maps_or_clear_error(load, holder[0])

"""Every student gets their own points, however the files are named."""

import csv
import io
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arrayscope import runner
from arrayscope.cli import main
from arrayscope.commands.grade import homework
from arrayscope.exercises import gradebook
from arrayscope.exercises.loading import load_catalog
from arrayscope.exercises.verdict import Verdict, VerdictStatus
from tests.arrayscope.course.downloads import export, notebook, zipped
from tests.tiers import sampled

DATA = json.loads((Path(__file__).parents[2] / "data/hand-ins.json").read_text("utf-8"))
CASES = {case["id"]: case for case in DATA["cases"]}
RIGHT = "def histogram(indices, bins):\n    return 'right'\n"
WRONG = "def histogram(indices, bins):\n    return 'wrong'\n"
CANVAS = "Student,ID,SIS Login ID,Section,Week 2 (555)\n" + "".join(
    f'"{name}",{id},s{id},A,\n'
    for name, id in (("One, Student", 2), ("Two, Student", 102), ("Three, Student", 103))
)
MOODLE = "Identifier,Full name,Group,Grade\n" + "".join(
    f"Participant {id},Student {name},{group},\n"
    for id, name, group in ((11, "One", ""), (12, "Two", ""), (13, "Three", ""))
)
GROUPS = MOODLE.replace("One,", "One,Team: A").replace("Two,", "Two,Default group")
PLAIN = "ID,Name\n1,Student One\n2,Student Two\n3,Student Three\n"


@pytest.fixture
def grade(tmp_path, capsysbinary):
    """Gives the status, the points by row (by name without a roster), and the notices."""

    def grade(files, roster=None, *options):
        (tmp_path / "week.toml").write_text(DATA["assignment"])
        (tmp_path / "all.zip").write_bytes(zipped(files))
        if roster:
            (tmp_path / "roster.csv").write_text(roster, encoding="utf-8")
            options = ("--roster", tmp_path / "roster.csv", *options)
        words = ["grade", tmp_path / "all.zip", "--assignment", tmp_path / "week.toml", *options]
        status = main([*map(str, words), "--yes"])
        output, said = (text.decode(errors="replace") for text in capsysbinary.readouterr())
        rows = list(csv.DictReader(io.StringIO(output), delimiter=",;"[";" in (roster or "")]))
        if not roster:
            return status, {row["name"]: row["points"] for row in rows}, said
        return status, [row.get("Grade", [*row.values()][-1]) for row in rows], said

    return grade


@pytest.fixture
def quick_checker(monkeypatch):
    """Passes the code that returns "right", since who gets the points is what is tested."""

    def check(_exercise, code, **_):
        try:
            exec(code, names := {})
            passed = names["histogram"](0, 0) == "right"
        except Exception:
            passed = False
        return Verdict(VerdictStatus.PASSED if passed else VerdictStatus.FAILED, "")

    catalog, confinement = load_catalog(), runner.confinement_state()
    monkeypatch.setattr(gradebook, "check", check)
    monkeypatch.setattr(homework, "load_catalog", lambda: catalog)
    monkeypatch.setattr(runner, "confinement_state", lambda: confinement)


EXPECTED = {
    "moodle-groups": ["2.5", "0", "2.5", "0"],
    "test-file-beside-the-answer": ["2.5"],
    "export-beside-a-script": ["2.5"],
    "unfinished-function-in-the-file": ["2.5"],
    "notebooks": ["2.5", "2.5", "2.5"],
    "dates-in-names": {"one_2027_01_15": "2.5", "two_2027_01_16": "0"},
    "numbers-in-names": ["2.5", "0", ""],
    "canvas-group-named-with-a-number": ["", "2.5"],
    "combining-marks": ["2.5"],
    "two-columns-with-one-title": ["2.5"],
    "semicolons-with-decimal-points": ["2.5"],
}


@pytest.mark.parametrize("id", sampled(CASES, every=3))
def test_the_reported_downloads_get_the_right_points(grade, id):
    files, roster, options = CASES[id]["files"], CASES[id]["roster"], ()
    if id == "two-columns-with-one-title":
        status, points, said = grade(files, roster)
        assert (status, points) == (2, [])
        assert all(word in said for word in ("Week 2 (554)", "Week 2 (555)", "--column"))
        options = ("--column", "Week 2 (555)")
    assert grade(files, roster, *options)[:2] == (0, EXPECTED[id])


@pytest.mark.usefixtures("quick_checker")
@pytest.mark.parametrize(
    ("roster", "path", "row"),
    [
        (CANVAS, "twostudent_102_9001_student_one.py", 1),
        (CANVAS, "nickname_102_9001_20270115_hw.py", 1),
        (CANVAS, "onestudent_2_102_9001_hw.py", 0),
        (CANVAS, "s103.py", 2),
        (CANVAS, "Student Three/hw_2_9001_a.py", 2),
        (CANVAS, "onestudent_102_9001_a.py", None),
        (CANVAS, "onestudent_999_9001_a.py", None),
        (CANVAS, "nickname_102_103_9001_a.py", None),
        (CANVAS, "week_2_1_a.py", None),
        (MOODLE, "Student Middle Two_12_assignsubmission_file/a.py", 1),
        (MOODLE, "Participant_13_assignsubmission_file_a.py", 2),
        (MOODLE, "onestudent_13_9001_a.py", 0),
        (MOODLE, "Student One_12_assignsubmission_file/a.py", None),
        (MOODLE, "Team A_12_assignsubmission_file/a.py", None),
        (MOODLE, "Student One/Student Two_12_assignsubmission_file/a.py", None),
        (GROUPS, "Team A_12_assignsubmission_file/a.py", 0),
        (GROUPS, "Default group_assignsubmission_file/a.py", 1),
        (GROUPS, "Team C_12_assignsubmission_file/a.py", None),
        (PLAIN, "Student Two_3_assignsubmission_file/a.py", 1),
        (PLAIN, "two_student_week2_FINAL (1).py", 1),
        (PLAIN, "section 1/Student Two/3.py", 1),
        (PLAIN, "3.py", 2),
        (PLAIN, "Student One/student two.py", None),
        (PLAIN, "Student One and Student Two.py", None),
        (PLAIN, "Other Student One.py", None),
        (PLAIN, "week_2.py", None),
        (PLAIN, "stranger_2_9001_a.py", None),
        (PLAIN + "4,One Student\n", "Student One.py", None),
        ("Name\nStudent 1\nStudent 12\n", "student_1_2.py", 0),
        ("Name\nराम\nरमा\n", "रमा.py", 1),
    ],
)
def test_a_file_fills_a_row_only_if_all_of_its_name_agrees(grade, roster, path, row):
    status, points, said = grade({path: RIGHT}, roster)
    assert points == ["2.5" if at == row else "" for at in range(len(points))]
    assert (status, path in said) == ((1, True) if row is None else (0, False))


@pytest.mark.usefixtures("quick_checker")
@pytest.mark.parametrize(
    ("roster", "files", "points"),
    [
        (PLAIN, {"Student One/p.json": export("Student Two", histogram=RIGHT)}, ["", "", ""]),
        (PLAIN, {"Student One/a.py": WRONG, "Zed/student_two.py": RIGHT}, ["0", "", ""]),
        (PLAIN, {"a/p.json": export("Student One"), "a/zed.py": RIGHT, "b/x": ""}, ["0", "", ""]),
        (PLAIN, {"onestudent_7_901_a.py": RIGHT, "onestudent_8_902_a.py": WRONG}, ["", "", ""]),
        (
            GROUPS,
            {f"Team A_{id}_assignsubmission_file/a.py": RIGHT for id in (11, 12)},
            ["", "", ""],
        ),
        (
            None,
            {"a/p.json": export("B", histogram=RIGHT), "b/a.py": WRONG},
            {"a": "2.5", "b": "0"},
        ),
        (CANVAS, {"onestudent_2_901_a.py": RIGHT.replace(":", "")}, ["0", "", ""]),
        (CANVAS, {"onestudent_2_901_a.py": RIGHT.replace("    ", "")}, ["0", "", ""]),
        (CANVAS, {"onestudent_2_901_a.py": r"{\rtf1 def\par histogram}"}, ["", "", ""]),
    ],
)
def test_what_is_ambiguous_or_does_not_parse_is_named_with_status_1(grade, roster, files, points):
    status, given, said = grade(files, roster)
    assert (status, given) == (1, points)
    assert any(path in said for path in files)


GROUP_SET = """\
name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id
"One, Student",2,,s2,A,Team: 2,71,
"Two, Student",102,,s102,A,Team: 2,71,
"Three, Student",103,,s103,A,,,
"""


@pytest.mark.usefixtures("quick_checker")
@pytest.mark.parametrize(
    ("path", "group_set", "points", "is_warned"),
    [
        ("team2_102_9001_a.py", GROUP_SET, ["2.5", "2.5", ""], False),
        ("team_2_102_9001_a.py", GROUP_SET.replace(",", ";"), ["2.5", "2.5", ""], False),
        ("twostudent_102_9001_a.py", GROUP_SET, ["", "2.5", ""], False),
        ("otherteam_102_9001_a.py", GROUP_SET, ["", "2.5", ""], True),
        ("team2_103_9001_a.py", GROUP_SET, ["", "", "2.5"], True),
        ("team2_102_9001_a.py", None, ["", "2.5", ""], True),
    ],
)
def test_a_canvas_groups_points_go_to_each_member_of_it(
    grade, tmp_path, path, group_set, points, is_warned
):
    (tmp_path / "groups.csv").write_text(group_set or "")
    options = ("--groups", tmp_path / "groups.csv") if group_set else ()
    status, given, said = grade({path: RIGHT}, CANVAS, *options)
    assert (status, given, "--groups" in said) == (0, points, is_warned)


@pytest.mark.parametrize(
    ("roster", "group_set", "cause"),
    [
        (None, GROUP_SET, "needs --roster"),
        (MOODLE, GROUP_SET, "not Canvas's gradebook"),
        (CANVAS, CANVAS, "needs the columns"),
        (CANVAS, GROUP_SET + "Again,2,,,,Team 3", "in two groups"),
    ],
)
def test_an_unusable_group_set_is_refused(grade, tmp_path, roster, group_set, cause):
    (tmp_path / "groups.csv").write_text(group_set)
    status, _, said = grade({"a.py": RIGHT}, roster, "--groups", tmp_path / "groups.csv")
    assert (status, cause in said) == (2, True)


@pytest.mark.usefixtures("quick_checker")
@pytest.mark.parametrize(
    ("files", "points"),
    [
        ({"a/hw_2_901_x.py": RIGHT, "b/hw_2_902_x.py": WRONG}, {"a": "2.5", "b": "0"}),
        ({"w_2_1_a.py": RIGHT, "w_2_2_b.py": WRONG}, {"w_2_1_a": "2.5", "w_2_2_b": "0"}),
        ({"w/a/x.py": RIGHT, "w/b/x.py": WRONG, "c.pdf": ""}, {"a": "2.5", "b": "0", "c": ""}),
        (
            {"1/a_1_901_x.py": RIGHT, "1/b_2_902_x.py": WRONG, "2/c_3_903_x.py": RIGHT},
            {"a": "2.5", "b": "0", "c": "2.5"},
        ),
        (
            {
                "a_1_901_own_helper-1.py": "WORD = 'right'",
                "a_1_902_x.py": "from own_helper import WORD\n" + RIGHT.replace("'right'", "WORD"),
            },
            {"a": "2.5"},
        ),
    ],
)
def test_without_a_roster_the_kind_of_download_follows_from_all_files(grade, files, points):
    assert grade(files)[1] == points


@pytest.mark.usefixtures("quick_checker")
@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Jiří Černý", "cp1250"),
        ("Łukasz Żak", "cp1250"),
        ("Zoë Müller", "cp1252"),
        ("İpek Şahin", "cp1254"),
        ("Jānis Bērziņš", "cp1257"),
        ("Zoë Müller", "mac_roman"),
        ("Иван Петров", "utf-16"),
    ],
)
def test_a_roster_keeps_its_bytes_and_its_students(grade, tmp_path, name, encoding):
    text = f"Identifier,Full name,Grade\r\nParticipant 11,{name},\r\n"
    (tmp_path / "saved.csv").write_bytes(text.encode(encoding))
    for path in (f"{name}_11_assignsubmission_file/a.py", f"{name}.py"):
        grade({path: RIGHT}, None, "--roster", tmp_path / "saved.csv", "-o", tmp_path / "new.csv")
        assert (tmp_path / "new.csv").read_bytes() == text.replace(",\r", ",2.5\r").encode(encoding)


@pytest.mark.usefixtures("quick_checker")
def test_a_new_column_and_a_replaced_grade_are_told(grade):
    assert "a new one is added" in grade({"Student One.py": RIGHT}, PLAIN)[2]
    assert "0 replaces 2.00" in grade({"A.py": WRONG}, "Name,Week 2\nA,2.00")[2]


NAMES = ["One", "Two", "Three"]
OWN_NAMES = st.lists(
    st.sampled_from(
        [
            *("hw", "histogram", "final", "v2", "1", "2", "102", "103", "12", "9001", "2027_01_15"),
            *("LATE", "Student One", "two student", "s103", "(1)", "assignsubmission_file", "é"),
        ]
    ),
    min_size=1,
    max_size=4,
).map("_".join)
ANSWERS = {
    ".py": lambda code: code,
    ".PY.txt": lambda code: f"{code}def unfinished(x):\n",
    ".ipynb": lambda code: notebook("def broken(", code),
    ".json": lambda code: export(histogram=code),
}
UNRELATED = {
    ".pdf": "%PDF",
    "_test.py": "from histogram import histogram",
    "_old.py": WRONG,
    "_broken.py": "def histogram(",
    "_data.json": "[1, 2]",
    "_other.json": export(fused_chain="def fused_chain(x): pass"),
}
LAYOUTS = {
    "Canvas": (CANVAS, "{lower}student_{canvas}_{upload}_{own}"),
    "Moodle": (MOODLE, "Student {name}_{moodle}_assignsubmission_file/{own}"),
    "Moodle, flat": (MOODLE, "Student {name}_{moodle}_assignsubmission_file_{own}"),
    "folders": (PLAIN, "week 2/Student {name}/{own}"),
    "folders, Canvas's roster": (CANVAS, "Student {name}/{own}"),
    "loose": (PLAIN, "Student {name} {own}"),
}


@pytest.mark.long
@pytest.mark.usefixtures("quick_checker")
@settings(max_examples=150)
@given(data=st.data(), layout=st.sampled_from(list(LAYOUTS)))
def test_shuffling_renaming_and_adding_files_changes_no_grade_in_silence(grade, data, layout):
    roster, pattern = LAYOUTS[layout]
    files, earned = {}, []
    for name, canvas, moodle in zip(NAMES, (2, 102, 103), (11, 12, 13), strict=True):
        code = data.draw(st.sampled_from([RIGHT, WRONG]))
        earned.append("2.5" if code == RIGHT else "0")
        ending = data.draw(st.sampled_from(list(ANSWERS)))
        extras = data.draw(st.lists(st.sampled_from(list(UNRELATED.items())), max_size=2))
        for end, content in data.draw(st.permutations([(ending, ANSWERS[ending](code)), *extras])):
            ids = {"canvas": canvas, "moodle": moodle, "upload": 9001 + len(files)}
            own = data.draw(OWN_NAMES) + end
            files[pattern.format(name=name, lower=name.lower(), own=own, **ids)] = content
    for end in data.draw(st.lists(st.sampled_from([".pdf", "_test.py"]), max_size=2)):
        files[f"notes_{data.draw(st.sampled_from(['a', '2_1_b', '2027_01_15']))}{end}"] = UNRELATED[
            end
        ]
    shuffled = dict(data.draw(st.permutations(list(files.items()))))

    status, points, said = grade(shuffled, roster)
    assert (status, points) == grade(files, roster)[:2]
    if layout.startswith(("Canvas", "Moodle")):
        assert points == earned
    for name, ours, theirs in zip(NAMES, points, earned, strict=True):
        assert (ours, theirs) != ("2.5", "0")
        if ours != theirs:
            lines = [line for line in said.splitlines() if f"Student {name}" in line]
            assert status == 1 or any("a later hand-in counts" in line for line in lines)
            assert any(
                ".py" in line or ".ipynb" in line or ".json" in line or ".PY" in line
                for line in lines
            )

import io
import json
import os
import pty
import select
import subprocess
import sys

import pytest

from zhice import examples

SPRING = examples.find("spring").folder / "spring.kb"
COLD = """
input fever: certainty "有发烧吗？"
input mood: one of fine, unknown, why
input note: text
output cold: certainty
output said: text required
rule: if fever then cold cf 0.5
rule: if true then said = concat(mood, ":", note)
"""


@pytest.fixture
def consult(cli, monkeypatch):
    def run(typed, *words):
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in typed)))
        return cli("consult", *words)

    return run


def test_in_a_real_terminal(tmp_path):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "zhice", "consult", SPRING]
    ends = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | {"TERM": "dumb"}, **ends) as run:

        def until(wanted):
            screen = b""
            while wanted.encode() not in screen:
                assert select.select([ours], [], [], 60)[0], screen
                screen += os.read(ours, 4096)
            return screen.decode()

        def say(typed, wanted="no) > "):
            os.write(ours, f"{typed}\n".encode())
            return until(wanted)

        try:
            assert "far below the load's?" in until("no) > ")
            assert "if B1 then B" in say("why")
            assert "is not yes or no" in say("perhaps")
            assert "keep its amplitude?" in say("是")
            assert "B is true" in say("how")
            assert "die down?" in say("nx\x7f")
            assert "keep its amplitude?" in say("undo")
            assert "saved" in say("save talk.json")
            for answer in "ynnnyn":
                say(answer)
            say("yes", "model  M6")
            assert run.wait(60) == 0
        finally:
            run.kill()
            os.close(ours)
            os.close(theirs)
    saved = json.loads((tmp_path / "talk.json").read_text())
    assert (saved["version"], saved["answers"]) == (1, [{"name": "B1", "value": True}])


def test_stopping_and_going_on(consult, tmp_path):
    talk = tmp_path / "talk.json"
    assert consult(["y", "n", "quit"], SPRING, "--set", "B1=yes", "--save", talk).status == 1
    run = consult(["undo", *"nnnyny"], SPRING, "--resume", talk, "--json")
    assert (run.status, json.loads(run.out)) == (0, {"model": "M6"})
    assert "took back A11" in run.err and "far below" not in run.err


@pytest.mark.parametrize(
    ("typed", "cold", "said"),
    [
        (["yes 0.8", "unknown", "how are you"], 0.4, "unknown:how are you"),
        (["是，60%", "/why", "why", '"quit"'], 0.3, "why:quit"),
        (["不知道", "FINE", "help", "yes 2"], 0.0, "fine:yes 2"),
        (["yes 7", "2", "0.5", "fine", "x"], 0.25, "fine:x"),
    ],
)
def test_answers_and_commands_are_told_apart(consult, write, typed, cold, said):
    run = consult(typed, write("cold.kb", COLD), "--json")
    assert json.loads(run.out) == {"cold": pytest.approx(cold), "said": said}


def test_a_required_output_that_stays_unknown(consult, write):
    run = consult(["no", "?"], write("cold.kb", COLD))
    assert run.status == 1 and "said is required" in run.err


def test_saving_never_replaces_another_kind_of_file(consult, write):
    kb = write("cold.kb", COLD)
    run = consult([f"save {kb}"], kb)
    assert "is not a saved consultation" in run.out and kb.read_text() == COLD
    assert run.status == 1 and "stopped" in run.err


def test_saved_answers_are_not_lost_to_a_new_consultation(consult, write, tmp_path):
    kb, file = write("a.kb", COLD), tmp_path / "talk.json"
    consult(["0.5"], kb, "--save", file)
    saved = file.read_text()
    run = consult([], kb, "--save", file)
    assert run.status == 2 and "--resume" in run.err and file.read_text() == saved
    assert consult(["fine", "x"], kb, "--save", file, "--resume", file).status == 0
    assert len(json.loads(file.read_text())["answers"]) == 3


def test_a_plain_command_is_not_taken_for_free_text(consult, write, tmp_path):
    typed = ["0.5", "fine", "how cold", f"save {tmp_path / 't.json'}", "how odd"]
    run = consult(typed, write("a.kb", COLD), "--json")
    assert json.loads(run.out)["said"] == "fine:how odd" and (tmp_path / "t.json").exists()

import pickle

import pytest

import zhice

RULES = "output adult: bool\nrule: if age >= 18 then adult\n"


@pytest.fixture
def tree(write, tmp_path):
    """A base's folder, and a file beside it."""
    (tmp_path / "base/parts").mkdir(parents=True)
    write("outside.kb", "input age: number\n")
    write("outside.csv", "age,adult\n>= 18,yes\n")
    return tmp_path


def test_includes_are_found_beside_their_file_and_read_once(write, tree):
    files = [
        write("base/a.kb", 'include "parts\\\\b.kb"\ntitle "A"\ninclude "parts/c.kb"'),
        write("base/parts/b.kb", f'title "B"\ninclude "c.kb"\n{RULES}table "t.csv" gives fee'),
        write("base/parts/c.kb", "input age: number\noutput fee: number"),
        write("base/parts/t.csv", "age,fee\n-,5"),
    ]
    kb = zhice.load(files[0])
    assert (kb.title, kb.decide({"age": 20})) == ("A", {"fee": 5, "adult": True})
    assert "line 4 of parts" in str(kb.explain({"age": 20}))
    assert kb.files == pickle.loads(pickle.dumps(kb)).files == tuple(files)


@pytest.mark.parametrize(
    "name", ["../outside", "parts/../../outside", "{}/outside", "link", "up/outside"]
)
@pytest.mark.parametrize(
    ("text", "suffix"),
    [
        (f'include "NAME.kb"\n{RULES}', "kb"),
        ('input age: number\noutput adult: bool\ntable "NAME.csv" gives adult', "csv"),
    ],
)
def test_a_reference_leaves_the_folder_only_if_allowed(write, tree, cli, name, text, suffix):
    (tree / f"base/link.{suffix}").symlink_to(tree / f"outside.{suffix}")
    (tree / "base/up").symlink_to(tree)
    path = write("base/a.kb", text.replace("NAME", name.format(tree)))
    with pytest.raises(zhice.KnowledgeError) as caught:
        zhice.load(path)
    assert [found.code for found in caught.value.diagnostics] == ["outside-folder"]
    assert zhice.load(path, allow=tree).decide({"age": 20}) == {"adult": True}
    assert cli("decide", path).status == 2
    assert cli("decide", path, "--allow", tree).status == 0


def test_a_text_has_no_folder_unless_it_is_given_one(tree):
    text = f'include "outside.kb"\n{RULES}'
    with pytest.raises(zhice.KnowledgeError, match="cannot refer to a file"):
        zhice.parse(text)
    assert list(zhice.parse(text, folder=tree).inputs) == ["age"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("bb.kb", "did you mean 'b.kb'"),
        ("parts", "no file"),
        ("loop.kb", "no file"),
        ("x" * 5000, "no file"),
        ("../absent.kb", "outside"),
        ("b.kb", "a.kb → b.kb → a.kb"),
        ("t.csv", "is a table"),
    ],
    ids=lambda text: text[:12],
)
def test_a_bad_include_is_the_only_error(write, tree, name, cause):
    write("base/b.kb", 'include "a.kb"')
    write("base/t.csv", "a,b")
    (tree / "base/loop.kb").symlink_to("loop.kb")
    with pytest.raises(zhice.KnowledgeError, match=cause) as caught:
        zhice.load(write("base/a.kb", f'include "{name}"\n{RULES}'))
    assert len(caught.value.diagnostics) == 1


def test_the_mistakes_of_all_files_come_together(write):
    write("b.kb", "input age number")
    with pytest.raises(zhice.KnowledgeError, match=r"(?s)a\.kb:2.*b\.kb:1"):
        zhice.load(write("a.kb", 'include "b.kb"\nlet x = y'))


def test_includes_nest_only_so_deep(write):
    paths = [write(f"{n}.kb", f'include "{n + 1}.kb"') for n in range(60)]
    with pytest.raises(zhice.KnowledgeError, match="limit of 50"):
        zhice.load(paths[0])


def test_convert_never_writes_over_an_included_file(write, cli):
    part = write("b.kb", "input age: number")
    assert cli("convert", write("a.kb", f'include "b.kb"\n{RULES}'), "-o", part).status == 2
    assert part.read_text() == "input age: number"


def test_a_converted_base_reads_the_same_table_of_facts(cli, write, tmp_path):
    (tmp_path / "lists").mkdir()
    write("lists/banned.csv", "country\nXX\n")
    write("banned.csv", "country\nYY\n")
    write("lists/banned.kb", 'relation banned(country: text) from "banned.csv"')
    rules = "input country: text\noutput refer: bool\nrule: if banned(country) then refer"
    main = write("main.kb", f'include "lists/banned.kb"\n{rules}')
    for whole in (tmp_path / "whole.kb", tmp_path / "lists/whole.kb"):
        assert cli("convert", main, "-o", whole).status == 0
        assert zhice.load(whole).decide({"country": "XX"}) == {"refer": True}
    assert "not .dmn" in cli("convert", main, "-o", tmp_path / "whole.dmn").err

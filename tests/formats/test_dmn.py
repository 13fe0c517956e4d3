import random
from html import escape

import pytest

import zhice
from zhice.language import show_statements

INPUTS = {"x": "number", "Full Name": "string", "ok": "boolean", "day": "date"}


def text(tag, content, attributes=""):
    return f"<{tag} {attributes}><text>{escape(content)}</text></{tag}>"


def literal(content):
    return text("literalExpression", content)


def decision(logic, name="y", needs=""):
    link = f'<informationRequirement><requiredDecision href="#{needs}"/></informationRequirement>'
    return f'<decision id="{name}" name="{name}">{link * bool(needs)}{logic}</decision>'


def table(rules, policy="UNIQUE", subject="x", output="<output/>", values=""):
    policy, _, aggregation = policy.partition(":")
    lines = [f"<rule>{text('inputEntry', a)}{text('outputEntry', b)}</rule>" for a, b in rules]
    allowed = text("inputValues", values) if values else ""
    return (
        f'<decisionTable hitPolicy="{policy}" aggregation="{aggregation}">'
        f"<input>{text('inputExpression', subject)}{allowed}</input>{output}{''.join(lines)}"
        "</decisionTable>"
    )


def function(name, body):
    return (
        f'<businessKnowledgeModel name="{name}"><encapsulatedLogic><formalParameter name="a"/>'
        f'<formalParameter name="b"/>{body}</encapsulatedLogic></businessKnowledgeModel>'
    )


@pytest.fixture
def model(write):
    def load(*parts, inputs=INPUTS):
        data = [
            f'<inputData name="{name}"><variable name="{name}" typeRef="{kind}"/></inputData>'
            for name, kind in inputs.items()
        ]
        space = "https://www.omg.org/spec/DMN/20191111/MODEL/"
        xml = f'<definitions xmlns="{space}">{"".join([*data, *parts])}</definitions>'
        return zhice.load(write("m.dmn", xml))

    return load


def answers(kb, *xs):
    """The decision for each value of x, which the converted base must give too."""
    again = zhice.parse(show_statements(kb.statements))
    found = [kb.decide({"x": x})["y"] for x in xs]
    assert found == [again.decide({"x": x})["y"] for x in xs]
    return found


@pytest.mark.parametrize(
    ("feel", "for_three", "for_null"),
    [
        ("-x ** 2", 9, None),
        ("2 ** x ** 2", 64, None),
        ("x = 3", True, False),
        ("x != 3", False, True),
        ("x = null", False, True),
        ("x + 1 = x + 1", True, True),
        ("x > 2 or true", True, True),
        ("x > 2 and null", None, None),
        ("x between 1 and 3", True, None),
        ("x in [1..3)", False, None),
        ("x in (1, 3)", True, False),
        ("x in (1, > 2)", True, None),
        ("x in (1, 3) and x in [1..5]", True, False),
        ("1 + if x > 2 then 1 else 2", 2, 3),
        ('if x > 2 then "big" else "small"', "big", "small"),
        ("if x < 2 then 1 else if x < 4 then null else 3", None, 3),
        ('string length("a\\"\\u00e9") + max(x, 1) // why', 6, None),
        ('date("2026-01-31").month + modulo(x, 2)', 2, None),
    ],
)
def test_expressions(model, feel, for_three, for_null):
    assert answers(model(decision(literal(feel))), 3, None) == [for_three, for_null]


@pytest.mark.parametrize(
    ("test", "matching"),
    [
        ("-", [1, 2, 3, None]),
        ("", [1, 2, 3, None]),
        ("<2, 3", [1, 3]),
        ("]1..3]", [2, 3]),
        ("[1..3[", [1, 2]),
        ("not(1, 2)", [3]),
        ("null, 1", [1, None]),
        ("not(null)", [1, 2, 3]),
        ("? > 1 and ? < 3", [2]),
        ("< null", []),
        ("1 // or 2?", [1]),
    ],
)
def test_a_null_input_skips_a_rule(model, test, matching):
    kb, xs = model(decision(table([(test, "true"), ("-", "false")], "FIRST"))), [1, 2, 3, None]
    assert answers(kb, *xs) == [x in matching for x in xs]


POLICIES = {
    "UNIQUE": lambda hits: hits[0] if len(hits) == 1 else None,
    "ANY": lambda hits: hits[0] if len(set(hits)) == 1 else None,
    "FIRST": lambda hits: hits[0] if hits else None,
    "PRIORITY": lambda hits: min(hits, key=[2, 3, 1].index, default=None),
    "OUTPUT ORDER": lambda hits: sorted(hits, key=[2, 3, 1].index),
    "RULE ORDER": list,
    "COLLECT": list,
    "COLLECT:SUM": lambda hits: sum(hits) if hits else None,
    "COLLECT:MIN": lambda hits: min(hits, default=None),
    "COLLECT:MAX": lambda hits: max(hits, default=None),
    "COLLECT:COUNT": len,
}


@pytest.mark.parametrize("policy", POLICIES)
def test_each_hit_policy_agrees_with_its_definition(model, policy):
    draw, xs = random.Random(policy), [*range(9), None]
    output = f"<output>{text('outputValues', '2, 3, 1')}</output>"
    for turn in range(6):
        rows = [(*sorted(draw.sample(range(8), 2)), draw.randint(1, 3)) for _ in range(turn)]
        worked_out = " + 0" * (turn % 2 and policy not in ("PRIORITY", "OUTPUT ORDER"))
        rules = [(f"[{a}..{b})", f"{value}{worked_out}") for a, b, value in rows]
        kb = model(decision(table(rules, policy, output=output)))
        hits = [[v for a, b, v in rows if x is not None and a <= x < b] for x in xs]
        assert answers(kb, *xs) == list(map(POLICIES[policy], hits))


def test_a_violated_unique_is_unknown_with_its_reason(model):
    output = f"<output>{text('defaultOutputEntry', '0')}</output>"
    kb = model(decision(table([("<5", "1"), ("[3..9]", "1")], output=output)))
    assert answers(kb, 1, 4, 10) == [1, None, 0]
    reasons = str(kb.explain({"x": 4}))
    assert all(part in reasons for part in ("UNIQUE", "rule 1", "rule 2"))


def test_no_hit_is_null_even_for_a_boolean(model):
    assert answers(model(decision(table([("1", "true"), ("3", "-")]))), 1, 2, 3) == [
        True,
        None,
        None,
    ]


@pytest.mark.parametrize(("policy", "inside"), [("FIRST", 1), ("COLLECT", [1])])
def test_a_value_that_a_column_does_not_allow_gives_null(model, policy, inside):
    kb = model(decision(table([("-", "1")], policy, values="[0..5]")))
    assert answers(kb, 5, 6, None) == [inside, None, inside]
    output = f"<output>{text('outputValues', '[0..5]')}</output>"
    assert answers(model(decision(table([("-", "x")], policy, output=output))), 1, 6) == [
        inside,
        None,
    ]


def test_allowed_values_become_the_input_s_type(model):
    item = f'<itemDefinition name="t"><typeRef>number</typeRef>{text("allowedValues", "(0..9]")}'
    kb = model(f"{item}</itemDefinition>", decision(literal("x")), inputs={"x": "t"})
    assert answers(kb, 9, 0.1) == [9, 0.1]
    with pytest.raises(zhice.CaseError, match="outside"):
        kb.decide({"x": 0})


def test_functions_contexts_and_invocations(model):
    binding = f'<binding><parameter name="a"/>{literal("twice")}</binding>'
    entries = [
        f'<variable name="twice"/>{literal("minus(b: 0 - x, a: x)")}',
        f'<variable name="size"/><invocation>{literal("sized")}{binding}</invocation>',
    ]
    context = "".join(f"<contextEntry>{entry}</contextEntry>" for entry in entries)
    kb = model(
        decision(literal('z.size + "!"'), needs="z"),
        decision(f"<context>{context}</context>", "z"),
        function("minus", literal("a - b")),
        function("sized", table([("<5", '"small"'), (">=5", '"big"')], subject="a")),
    )
    assert kb.decide({"x": 3}) == {"z.twice": 6, "z.size": "big", "y": "big!"}


def test_a_model_that_names_its_inputs_only_in_its_tables(model):
    dish = table([('"Fall"', '"ribs"')], subject="guest.season", output='<output name="dish"/>')
    drink = table([('"ribs"', '"beer"')], subject="dish")
    kb = model(
        decision(drink, needs="z"), decision(dish, "z"), '<inputData name="Season"/>', inputs={}
    )
    assert list(kb.inputs) == ["guest.season"]
    assert kb.decide({"guest.season": "Fall"}) == {"z": "ribs", "y": "beer"}


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        (decision(literal("for i in 1..3 return i")), "'for' loops"),
        (decision(literal("[1, 2]")), "lists"),
        (decision(literal('substring before(Full Name, "a")')), "'substring before'"),
        (decision(literal('duration("P1D")')), "'duration'"),
        (decision(literal("day - day")), "durations"),
        (decision(literal("x instance of number")), "instance of"),
        (decision(literal('Full Name < "m"')), "'<' on a string"),
        (decision(literal("Full Nane")), "did you mean 'Full Name'"),
        (decision(literal("x + Full Name")), "expected a number"),
        (decision(literal("(" * 500)), "limit"),
        (decision("<relation/>"), "<relation>"),
        (decision(""), "no logic"),
        (decision(text("literalExpression", "x", 'expressionLanguage="juel"')), "juel"),
        (decision(table([("<", "1"), ("1", "1"), ('"a"', "1")])), "(?s)rule 1.*rule 3"),
        (decision(table([("1", "1")], "PRIORITY")), "none are listed"),
        (decision(table([("x > 2", "1")])), "a whole condition"),
        (decision(table([("> 2, ? = 1", "1")])), "a list of tests"),
        (decision(literal("if ok then 1 else " * 50 + "2")), "limit"),
        (decision(table([("1", "1")], "BEST")), "not a hit policy"),
        (decision(literal("1"), needs="y"), "require each other"),
        (decision(literal("f(1, 2)")) + function("f", literal("f(a, b)")), "call themselves"),
        (decision(literal("1")) + '<import name="other"/>', "imports"),
        ('<decision name="y"><variable typeRef="time"/></decision>', "'time'"),
        ("<decision>", "not XML"),
        ("", "no decision"),
    ],
)
def test_what_we_lack_is_named(model, part, cause):
    with pytest.raises(zhice.KnowledgeError, match=cause):
        model(part)


def test_entities_are_refused(write):
    path = write("m.dmn", '<!DOCTYPE d [<!ENTITY a "b">]><definitions>&a;</definitions>')
    with pytest.raises(zhice.KnowledgeError, match="entities"):
        zhice.load(path)


def test_the_commands(model, cli, tmp_path):
    model(decision(literal('"Hello " + Full Name')))
    assert cli("convert", tmp_path / "m.dmn", "-o", tmp_path / "m.kb").status == 0
    for name in ("m.dmn", "m.kb"):
        run = cli("decide", tmp_path / name, "--set", "full name=Li", "--json")
        assert run[:2] == (0, '{"y": "Hello Li"}\n')

import json
import math

import numpy as np
import pytest

from klgui.__main__ import main
from klgui.core.errors import KlguiError
from klgui.features.formulas import parsed, with_derived

NAMES = ("a", "B", "acc-x (g)")
BAG = np.array([[2.0, 3.0, -1.0], [0.0, 4.0, 5.0], [np.nan, 1.0, 1.0]])


@pytest.fixture
def klgui(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def klgui(line, status=0):
        ended, said = main([*line.split(), "--json", "--jobs", "1"]), capsys.readouterr()
        assert ended == status, said.err
        return said.err if status else json.loads(said.out)

    return klgui


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("log(a)", [math.log(2), np.nan, np.nan]),
        ("1 + b^2 / a", [5.5, np.nan, np.nan]),
        ("-max(a, 'acc-x (g)')", [-2, -5, np.nan]),
        ("a > 1", [1, 0, np.nan]),
        ("a^0 * pi", [math.pi, math.pi, np.nan]),
        ("-" * 249 + "B", [-3, -4, -1]),
        ("9**9**9**9", [np.nan] * 3),
        ("B * 2; g = f - a", [4, 8, np.nan]),
    ],
)
def test_values(text, expected):
    np.testing.assert_allclose(with_derived(BAG, parsed(f"f={text}", NAMES))[:, -1], expected)


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ("f=a + bb", "a + »bb"),
        ("f=log(a", "log»(a"),
        ("f=a +", "a +»"),
        ("f=1 + a.real", "1 + »a.real"),
        ("f=open('made', 'w')", "no function 'open'"),
        ("f=[x for x in a]", "only dimensions"),
        ("f=a # b", "a »# b"),
        ("f=min(a)", "two values"),
        ("f=" + "-" * 5000 + "a", "over 250"),
        ("b=a", "already"),
        ("f=", "a formula"),
    ],
)
def test_a_mistake_is_pointed_at(setting, said):
    with pytest.raises(KlguiError) as raised:
        parsed(setting, NAMES)
    assert said in raised.value.diagnostic.text


def test_a_formula_is_a_dimension_of_every_command_and_of_a_model(klgui, tmp_path):
    """The classes differ only in the sign of u times v."""
    for name, seed in (("old", 0), ("new", 1)):
        u, v = np.random.default_rng(seed).normal(size=(2, 400))
        v = np.abs(v) * np.sign(u) * np.repeat([1, -1], 200)
        rows = (f"s{i // 20},{'ab'[i // 200]},{u[i]},{v[i]}" for i in range(400))
        (tmp_path / f"{name}.csv").write_text("\n".join(["sample,label,u,v", *rows]))
    derive = "--derive uv=u*v --derive root=sqrt(u)"
    described = klgui(f"describe new.csv {derive}")["dimensions"]
    assert [one["mean"] for one in described[2:]] == pytest.approx([(u * v).mean(), np.sqrt(u[u > 0]).mean()])
    first = klgui(f"samples new.csv {derive}")["samples"][0]
    assert first["summary"]["mean_uv"] == pytest.approx((u * v)[:20].mean())
    assert klgui(f"compare new.csv a b {derive}")["dimensions"][2]["js"] > 0.5
    assert klgui("run old.csv --method emd --test new.csv")["runs"][0]["accuracy"] < 0.8
    assert klgui(f"run old.csv --method emd --test new.csv {derive}")["runs"][0]["accuracy"] == 1
    klgui(f"train old.csv --method emd --output m.klmodel {derive}")
    assert [one["label"] for one in klgui("predict m.klmodel new.csv")["predictions"]] == [
        *"a" * 10,
        *"b" * 10,
    ]
    assert "trained with derive" in klgui("predict m.klmodel new.csv --derive uv=u", 2)
    assert "for no row" in klgui("describe new.csv --derive w=log(-abs(u))", 2)


def test_a_preset_keeps_a_formula(klgui):
    found = klgui("describe demo:pairs --set preset=yucel2019 --derive side=abreast/distance")["dimensions"]
    assert found[-1]["name"] == "side" and 0.5 < found[-1]["mean"] < 1

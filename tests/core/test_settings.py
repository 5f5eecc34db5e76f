import pytest

from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.core.parameters import Numbers, Parameter, checked
from klgui.core.presets import with_preset
from klgui.core.text import counted, listed, natural_key

PARAMETERS = [
    Parameter("bins", "", "", 10, numbers=Numbers(int, 2, 100)),
    Parameter("rate", "", "", 0.5, numbers=Numbers(float)),
    Parameter("flag", "", "", False),
    Parameter("side", "", "", "left", ("left", "right")),
]


def test_values_are_parsed_as_people_type_them():
    parsed = checked({"BINS": " 1e1", "rate": "2", "flag": "Yes", "side": "RIGHT"}, PARAMETERS)
    assert repr(parsed) == "{'bins': 10, 'rate': 2.0, 'flag': True, 'side': 'right'}"
    assert PARAMETERS[1].read({}) == 0.5


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("bins", "2.5", "a whole number"),
        ("bins", 2_000_000_000, "from 2 to 100"),
        ("rate", "nan", "a number"),
        ("flag", "perhaps", "yes or no"),
        ("side", "up", "one of left, right"),
        ("bin", 3, "Did you mean bins"),
    ],
)
def test_refusals_say_what_is_wanted(key, value, expected):
    with pytest.raises(KlguiError, match=expected):
        checked({key: value}, PARAMETERS)


def test_a_preset_fills_only_what_is_open():
    settings = with_preset({"preset": "yucel2019", "smooth": 1, "bins": 5})
    assert (settings["smooth"], settings["direction"]) == (1, "class-sample")
    assert "dimension_bins" not in settings


def test_an_ambiguity_names_its_remedy():
    assert str(AmbiguousInputError("Which?", "k", "ab")) == "Which? Settle it with --set k=a or --set k=b"


def test_wording_and_order():
    assert sorted(["b", "A10", "a2", "3"], key=natural_key) == ["3", "a2", "A10", "b"]
    assert (counted(1, "row"), counted(1200, "class", "classes")) == ("1 row", "1,200 classes")
    assert listed("abcd", most=2) == "a, b and 2 more"

"""`gputap list` on a GPU with hundreds of counters."""
import re

import pytest

from support.fake_mali import FakeKbase
from support.harness import gputap, query


@pytest.fixture(scope="module")
def mali(tmp_path_factory):
    return FakeKbase(tmp_path_factory.mktemp("root"), "G1")


def text(mali, *arguments, status=0):
    return gputap("list", "--root", mali.root, *arguments, env=mali.env, status=status)


def rows(mali, *arguments):
    return {row["name"]: row for row in query("list", "--root", mali.root, *arguments,
                                              env=mali.env)}


def test_the_text_has_the_defaults_and_accounts_for_the_rest(mali):
    every, page = rows(mali), text(mali).stdout
    defaults = {name for name, row in every.items() if row["default"]}
    assert len(every) > 270 and len(defaults) < 35 and len(page.splitlines()) < 70
    assert set(re.findall(r"^\* +(.*?)  ", page, re.MULTILINE)) == defaults
    hints = re.findall(r"(\d+)(?: more)? on request: gputap list --group (\S+)", page)
    assert sum(int(count) for count, _ in hints) == len(every) - len(defaults)
    for count, group in hints:
        names = {name for name, row in every.items() if row["group"] == group}
        assert rows(mali, "--group", group).keys() == names and len(names - defaults) == int(count)
    whole = text(mali, "*").stdout
    assert all(row["description"] in whole for row in every.values())


@pytest.mark.parametrize("arguments, names", [
    (["MaliFragOverdraw"], {"Fragments per pixel"}), (["busy", "--group", "SYSTEM"], None),
    (["memory*bandwidth"], {"Memory read bandwidth", "Memory write bandwidth"}),
    (["l2_flushes", "Deep ray"], {"L2 flushes", "Deep rays"})])
def test_a_pattern_is_a_key_a_glob_or_part_of_the_text(mali, arguments, names):
    names = names or {"GPU busy", "Shader core busy cycles", "Shader busy rate"}
    assert rows(mali, *arguments).keys() == names


def test_a_choice_of_nothing_is_an_error(mali):
    assert "no counter matches" in text(mali, "tensor", status=1).stderr
    assert "ray-tracing" in text(mali, "--group", "rays", status=2).stderr

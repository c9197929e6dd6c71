import collections
import re
import subprocess

import pytest

import counter_reference
from support.harness import BUILD, REPO

PAGE = REPO / "docs/counters.md"


def test_the_page_is_current():
    assert PAGE.read_text() == counter_reference.page(), "run `make counter-reference`"


def test_the_page_has_every_row_of_the_probes_tables():
    row = re.compile(r'{\s*"([A-Z][^"]*)",\s*(?:"[^"]*"\s*)+,\s*(?:UNIT_|PER\(|[A-Z_]+_PER_)')
    names = {name for path in REPO.glob("probes/**/*.c") for name in row.findall(path.read_text())}
    assert len(names) > 100
    missing = names - set(re.findall(r"^\| (.*?) [|(]", PAGE.read_text(), re.MULTILINE))
    assert not missing, "equip a fake in tests/counter_reference.py to offer these"


def fakes_of(families):
    return [make for fakes in families.values() for make in fakes]


@pytest.mark.parametrize("families", [pytest.param(families, id=heading)
                                      for heading, _, families in counter_reference.VENDORS])
def test_keys_are_unique_on_a_gpu(families):
    for rows in map(counter_reference.list_counters, fakes_of(families)):
        keys = collections.Counter((row["gpu_id"], row["scope"], row["key"]) for row in rows)
        assert [key for key, count in keys.items() if count > 1] == []
        assert all(re.fullmatch("[a-z0-9]+(_[a-z0-9]+)*", key) for *_, key in keys)


def test_every_formula_works_on_some_chip():
    """A formula that names what a chip lacks is left out, and so is one that misspells a name."""
    works = collections.defaultdict(bool)
    fakes = [make for *_, families in counter_reference.VENDORS for make in fakes_of(families)]
    for make in fakes + counter_reference.VARIANTS:
        with counter_reference.equipped(make) as gpu:
            lines = subprocess.check_output([BUILD / "tests/formulas/try_formulas", gpu.root],
                                            env=gpu.env, text=True).splitlines()
        for line in lines:
            compiles, name, formula = line.split("\t")
            works[name, formula] |= compiles == "1"
    assert len(works) > 300
    unused = "\n".join(f"{name}: {formula}" for (name, formula), does in works.items() if not does)
    assert not unused, f"mend these, or equip a fake in tests/counter_reference.py:\n{unused}"

"""A file that is refused, as SELinux refuses it, is closed and not absent."""
import pytest

from support.desktop import DEVICE, HWMON, card, inside, listed, reasons
from support.fake_device import refusing
from support.harness import write_files


@pytest.mark.parametrize("path, counter", [
    (f"{DEVICE}/gpu_busy_percent", "GPU busy"),
    (f"{HWMON}/temp1_input", "GPU temperature"),
])
def test_a_refused_file_is_named(root, path, counter):
    write_files(card(root, "amdgpu", gpu_busy_percent=5), inside(HWMON, {"temp1_input": 40000}))
    assert counter in listed(root, refusing(root))
    env = refusing(root, path)
    assert counter not in listed(root, env)
    assert f"{path}: Permission denied" in reasons(root, env)

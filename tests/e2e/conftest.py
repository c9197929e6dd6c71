import pytest

from support.board import FREQUENCY, Board
from support.harness import Daemon


@pytest.fixture
def board(tmp_path):
    return Board(tmp_path, FREQUENCY)


@pytest.fixture
def daemon(board):
    with Daemon(*board.daemon_arguments(), env=board.env) as running:
        yield running

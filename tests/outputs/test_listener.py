import socket
from contextlib import ExitStack, closing

import pytest

from assayd.config import ListenerSettings
from assayd.outputs.listener import MOST_CONNECTIONS, Listener, json_reply
from tests.system.rig import HOST, fetch, free_port


@pytest.fixture
def port():
    settings = ListenerSettings(port=free_port(), host_names=("Lab1.example",))
    with closing(Listener("page", settings, {"/": json_reply})) as listener:
        assert listener.server_address[0] == HOST
        yield settings.port


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:1", 200),
        ("[::1]:1", 200),
        ("lab1.example", 200),
        ("rebound.example", 421),
        ("localhost.rebound.example", 421),
        ("[", 400),
    ],
)
def test_only_its_own_names_are_answered(port, host, status):
    assert fetch(port, "/", headers={"Host": host})[0] == status


def test_it_is_read_only_and_serves_no_files(port):
    assert fetch(port, "/?a=b%26c") == (200, '{"a":"b&c"}')
    assert fetch(port, "/", method="POST")[0] == 501
    assert fetch(port, "/../listener.py")[0] == 404


def test_stuck_clients_are_bounded_and_lock_nobody_out(port):
    with ExitStack() as stack:
        stuck = [
            stack.enter_context(socket.create_connection((HOST, port), timeout=5))
            for _ in range(MOST_CONNECTIONS + 5)
        ]
        assert fetch(port, "/")[0] == 200
        assert [link.recv(1) for link in stuck[:5]] == [b""] * 5

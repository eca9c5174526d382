"""Let worker processes call a function in the process that owns it.

A device copied into each worker would repeat its random seed there, and hide its shots from its
tracker. So the device stays where it is, and workers send it their circuits.
"""

import secrets
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Client, Connection, Listener
from threading import Thread
from typing import Any, NamedTuple

import cloudpickle


class Address(NamedTuple):
    """A private local socket or pipe, never a network port, and the key that it demands."""

    path: Any
    key: bytes


def serve(function: Callable[[Any], Any]) -> Address:
    key = secrets.token_bytes(32)
    listener = Listener(authkey=key, backlog=128)
    Thread(target=_answer, args=(listener, function), daemon=True).start()
    return Address(listener.address, key)


def connect(address: Address) -> Connection | None:
    """A connection to the owner, or None if that process has ended."""
    try:
        return Client(address.path, authkey=address.key)
    except OSError:
        return None


def ask(connection: Connection, argument: Any) -> Any:
    with connection:
        connection.send_bytes(cloudpickle.dumps(argument))
        result, error = connection.recv()
    if error:
        raise error
    return result


def _answer(listener: Listener, function: Callable[[Any], Any]) -> None:
    while True:
        # Whatever goes wrong with one request closes its connection, which tells the worker.
        with suppress(Exception), listener.accept() as connection:
            reply: tuple[Any, Exception | None]
            try:
                reply = function(connection.recv()), None
            except Exception as error:
                reply = None, error
            connection.send_bytes(cloudpickle.dumps(reply))

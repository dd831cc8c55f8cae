from tests.e2e.served import PROGRAM
from tests.load.stress import stress


def test_eight_unruly_clients_each_get_the_bytes_that_they_get_alone():
    events = stress(PROGRAM, steps=10, seed=0)
    assert events["compared"] > 60
    assert events["deadline"] + events["cancel"] + events["vanish"] > 0
    assert events["left a stream"] > 0

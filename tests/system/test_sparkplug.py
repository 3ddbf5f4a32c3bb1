"""What assayd sends is decoded, and commands are encoded, by pysparkplug."""

import json
import select
import signal
import socket
import threading
from contextlib import ExitStack, closing, suppress
from typing import NamedTuple

import pysparkplug as sp

from tests import materials
from tests.system.rig import HOST, wait_until

SECTION = '[sparkplug]\ngroup = "plant"\n'
VERBS = {kind.__name__.upper(): kind for kind in (sp.NBirth, sp.DBirth, sp.DData, sp.DDeath)}


class Heard(NamedTuple):
    verb: str
    seq: int | None
    values: dict
    metrics: tuple


def heard(station, *verbs):
    found = []
    for message in list(station.subscriber.messages):
        namespace, _, verb, *rest = message.topic.split("/")
        if namespace != "spBv1.0" or verb not in (verbs or (*VERBS, "NDEATH")):
            continue
        assert rest == (["lab1", "nir1"] if verb[0] == "D" else ["lab1"])
        assert message.qos == (verb == "NDEATH")
        if verb == "NDEATH":
            metrics, seq = (sp.NDeath.decode(message.payload).bd_seq_metric,), None
        else:
            payload = VERBS[verb].decode(message.payload)
            metrics, seq = getattr(payload, "metrics", ()), payload.seq
        found.append(Heard(verb, seq, {each.name: each.value for each in metrics}, metrics))
    return found


def await_verb(station, verb, count=1):
    return wait_until(lambda: heard(station, verb)[count - 1 :], f"{verb} number {count}")[0]


def data_for(station, file):
    def found():
        return [x for x in heard(station, "DDATA") if x.values.get("Result/File") == file]

    return wait_until(found, f"DDATA for {file}")[0]


def is_historical(message):
    (flag,) = {metric.is_historical for metric in message.metrics}
    return flag


def start(station, keys="", **options):
    station.configure(more=SECTION + keys, **options)
    return station.start()


def say_state(station, online, timestamp):
    payload = json.dumps({"online": online, "timestamp": timestamp})
    station.subscriber.client.publish("spBv1.0/STATE/scada", payload, 1, True).wait_for_publish()


def test_births_data_and_deaths_with_seq_and_bdseq(station):
    birth = await_verb(start(station), "DBIRTH")
    assert birth.values["Result/Verdict"] is None
    assert birth.values["Model/Name"] == "rocks"
    node = heard(station)[0]
    assert (node.verb, node.values["bdSeq"]) == ("NBIRTH", 0)
    assert node.values["Node Control/Rebirth"] is False

    result, data = station.measure("ä.csv", "granite"), data_for(station, "ä.csv")
    assert not is_historical(data)
    for tag in ("Id", "Seq", "Verdict", "Label", "Confidence", "Novelty", "Backlog"):
        assert data.values[f"Result/{tag}"] == result[tag.lower()]
    assert data.values["Result/Measured At"].isoformat()[:19] == result["measured_at"][:19]
    station.measure("junk.csv", text="no spectrum\n")
    metrics = {each.name: each for each in data_for(station, "junk.csv").metrics}
    assert metrics["Result/Label"].is_null

    materials.write_table(station.folder / "many.csv", materials.labelled(100))
    (station.folder / "many.csv").rename(station.exports / "many.csv")
    wait_until(lambda: any(x.values.get("Result/Seq") == 302 for x in heard(station, "DDATA")))
    messages = heard(station)
    assert [each.seq for each in messages] == [n % 256 for n in range(len(messages))]
    declared = {(each.name, each.datatype) for each in birth.metrics}
    assert {(m.name, m.datatype) for each in messages[2:] for m in each.metrics} <= declared

    assert station.stop() == 0
    assert await_verb(station, "NDEATH").values == {"bdSeq": 0}
    assert await_verb(station.start(), "NBIRTH", 2).values["bdSeq"] == 1
    assert await_verb(station, "DBIRTH", 2).values["Result/Seq"] == 302
    station.measure("after.csv")
    data_for(station, "after.csv")
    assert not any(map(is_historical, heard(station, "DDATA")))
    station.stop(signal.SIGKILL)
    wait_until(lambda: heard(station, "NDEATH")[-1].values == {"bdSeq": 1})


def test_rebirth_is_honoured_and_other_commands_are_not(station):
    await_verb(start(station, mqtt='version = "3.1.1"'), "DBIRTH")

    def command(value):
        metric = sp.Metric(1, "Node Control/Rebirth", sp.DataType.BOOLEAN, value=value)
        return sp.NCmd(1, (metric,)).encode()

    for payload in (b"\xff junk", command(False)):
        station.subscriber.client.publish("spBv1.0/plant/NCMD/lab1", payload)
    station.measure("a.csv", "shale")
    data_for(station, "a.csv")
    assert len(heard(station, "NBIRTH")) == 1
    station.subscriber.client.publish("spBv1.0/plant/NCMD/lab1", command(True))
    assert await_verb(station, "DBIRTH", 2).values["Result/Label"] == "shale"
    again = await_verb(station, "NBIRTH", 2)
    assert (again.seq, again.values["bdSeq"]) == (0, 0)


def test_primary_host_is_awaited_and_gets_what_it_missed_as_history(station):
    start(station, 'primary_host = "scada"').measure("early.csv", "shale")
    assert "primary host" in station.reason("sparkplug")["text"]
    station.health(lambda health: health["last_result"] and not health["counts"]["unsent"])
    assert not heard(station)

    say_state(station, True, 1000)
    assert is_historical(data_for(station, "early.csv"))
    say_state(station, False, 999)  # the late will of an earlier connection
    station.measure("live.csv")
    assert not is_historical(data_for(station, "live.csv"))
    assert not heard(station, "NDEATH")

    say_state(station, False, 1000)
    assert await_verb(station, "NDEATH").values == {"bdSeq": 0}
    missed = station.measure("missed.csv", "granite")
    say_state(station, True, 2000)
    replayed = data_for(station, "missed.csv")
    assert is_historical(replayed)
    assert replayed.metrics[0].timestamp == round(
        replayed.values["Result/Classified At"].timestamp() * 1000
    )
    assert await_verb(station, "NBIRTH", 2).values["bdSeq"] == 1
    assert await_verb(station, "DBIRTH", 2).values["Result/Id"] == missed["id"]
    station.is_well()


def test_backlog_is_history_and_a_lost_folder_is_the_death_of_the_device(station):
    station.export("old.csv", modified=1_700_000_000)
    old = data_for(start(station), "old.csv")
    assert is_historical(old)
    assert old.metrics[0].timestamp == 1_700_000_000_000
    station.exports.rename(station.folder / "unmounted")
    await_verb(station, "DDEATH")
    assert heard(station)[-2].values["Health/State Name"] == "failure"
    (station.folder / "unmounted").rename(station.exports)
    assert await_verb(station, "DBIRTH", 2).values["Result/Label"] is None


def test_combined_result_has_tags_of_its_own(station):
    start(station, instrument="sample_pattern = '^(.+)_'\nreplicates = 2")
    station.measure("lot_1.csv", "shale")
    station.measure("lot_2.csv", "shale")
    (sample,) = wait_until(lambda: [x for x in heard(station, "DDATA") if "Sample/Id" in x.values])
    assert (sample.values["Sample/Sample Id"], sample.values["Sample/Label"]) == ("lot", "shale")


class Cable:
    """To the broker. From the first Sparkplug result on, that one link swallows all it is sent."""

    def __init__(self, port):
        self.dead_link = None
        self._broker, self._door = (HOST, port), socket.create_server((HOST, 0))
        self.port = self._door.getsockname()[1]
        self._closing = False
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    def _run(self):
        peers = {}
        with ExitStack() as stack:
            while not self._closing:
                for link in select.select([self._door, *peers], [], [], 0.05)[0]:
                    if link is self._door:
                        near = stack.enter_context(link.accept()[0])
                        far = stack.enter_context(socket.create_connection(self._broker))
                        peers |= {near: far, far: near}
                    elif not self._pass_on(link, peers[link]):
                        with suppress(OSError):
                            peers.pop(link).shutdown(socket.SHUT_RDWR)

    def _pass_on(self, link, peer):
        with suppress(OSError):
            data = link.recv(65536)
            if b"DDATA" in data and b"Result/File" in data:
                self.dead_link = link
            if link is not self.dead_link:
                peer.sendall(data)
            return data

    def close(self):
        self._closing = True
        self._thread.join()
        self._door.close()


def test_what_a_dead_link_swallowed_is_replayed_even_after_a_kill(station):
    with closing(Cable(station.broker.port)) as cable:
        await_verb(start(station, port=cable.port), "DBIRTH")
        station.export("swallowed.csv")
        wait_until(lambda: cable.dead_link)
        station.export("later.csv")
        station.health(lambda health: health["counts"]["verdicts"] == {"identified": 2})
        station.stop(signal.SIGKILL)
    start(station)
    assert all(is_historical(data_for(station, name)) for name in ("swallowed.csv", "later.csv"))


def test_results_made_while_the_broker_is_down_are_replayed(station):
    start(station, 'primary_host = "scada"')
    say_state(station, True, 1)
    await_verb(station, "DBIRTH")
    # Deleted, so that the station waits until this subscriber is back too.
    station.subscriber.client.publish("spBv1.0/STATE/scada", b"", 1, True).wait_for_publish()
    station.broker.stop()
    station.export("outage.csv")
    wait_until(lambda: "outage.csv" in station.log())
    station.broker.start()
    station.result_for("outage.csv")
    say_state(station, True, 2)
    assert is_historical(data_for(station, "outage.csv"))
    assert await_verb(station, "NBIRTH", 2).values["bdSeq"] == 1

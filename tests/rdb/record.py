"""Fills a server with one of everything that it knows. Run by itself, it records a fixture:

    REDIS_SERVER=/path/to/redis-server PYTHONPATH=tests/tool python3 tests/rdb/record.py
"""
import os
import tempfile

from samples import FIXTURES, YEAR_2100, every_type
from servers import Server

VALUES = every_type(lengths=[70])
TIMED_HASHES = {b"timed:small": {b"lasts": b"1", b"ends": b"2"},
                b"timed:large": {b"lasts": b"=" * 70, b"ends": b"2"}}


def add_streams(server):
    for i in range(1, 5):
        server.do(f"XADD events {i}-1 kind click")
    server.do("XDEL events 4-1")
    server.do("XGROUP CREATE events idle $")
    server.do("XGROUP CREATE events busy 0")
    server.do("XREADGROUP GROUP busy ada COUNT 2 STREAMS events >")
    server.do("XREADGROUP GROUP busy alan STREAMS events >")
    server.do("XGROUP CREATE empty group $ MKSTREAM")
    if server.knows("XCFGSET"):
        server.do("XDEL events 3-1")
        server.do("XADD events IDMP producer message * kind click")
    if server.knows("XNACK"):
        server.do("XNACK events busy FAIL IDS 1 2-1")


def fill(server):
    server.fill(VALUES)
    server.do(f"PEXPIREAT hash:1 {YEAR_2100}")
    add_streams(server)
    if server.knows("FUNCTION"):
        server.client.execute_command(
            "FUNCTION", "LOAD",
            "#!lua name=helpers\nredis.register_function('one', function() return 1 end)")
    if server.knows("HPEXPIREAT"):
        server.fill(TIMED_HASHES)
        for key in TIMED_HASHES:
            server.do(f"HPEXPIREAT {key.decode()} {YEAR_2100} FIELDS 1 ends")
    if server.knows("VADD"):
        server.do("VADD vectors VALUES 2 1.0 0.5 point")
    if server.knows("ARSET"):
        server.do("ARSET sparse 100000 7 1.5 short a-string-of-more-than-seven-bytes")
        server.do("ARINSERT ring first")


def record():
    server = Server("--maxmemory-policy", "allkeys-lfu")
    try:
        fill(server)
        info = server.client.info("server")
        name = info.get("server_name", "redis")
        (FIXTURES / f"{name}-{info[f'{name}_version']}.rdb").write_bytes(server.save())
    finally:
        server.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        record()

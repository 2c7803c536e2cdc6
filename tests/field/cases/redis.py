from heaps import counted, declined
from packages import Conda, Debian
from truth import case, kind, names, says

DEBIAN = Debian("debian-redis", "redis-server redis-tools")
OLD = Conda("conda-redis7", "redis-server=7.2", symbols=True)
NEW = Conda("conda-redis8", "redis-server=8", symbols=True)
SERVER = "redis-server --port 0 --unixsocket $WORK/socket --save '' --enable-debug-command yes"


def with_module(stage):
    stage.run("gcc -g -O1 -shared -fPIC -pthread $SOURCES/redis_module.c -o $HERE/module.so")
    return f"{SERVER} --loadmodule $HERE/module.so"


def dies_of(command, server=lambda stage: SERVER):
    def provoke(stage):
        with stage.crashing(server(stage)):
            client = stage.send(f"{command}\r\n")
        client.close()

    return provoke


def idle(stage):
    server = stage.spawn(SERVER)
    with stage.send("PING\r\n") as client:
        client.recv(16)
        stage.snapshot(server)


def filled(stage):
    server = stage.spawn(f"{SERVER} --activerehashing no")
    with stage.send("DEBUG POPULATE 400000 key 200\r\nINFO memory\r\n") as client:
        used = next(line for line in client.makefile() if line.startswith("used_memory:"))
        with open(stage.folder / "log", "a", encoding="utf-8") as log:
            log.write(used)
        stage.snapshot(server)


def module_keeps_lock(stage):
    server = stage.spawn(with_module(stage))
    with stage.send("field.fetch\r\n") as client:
        stage.wait_for_log("holds the lock")
        client.sendall(b"PING\r\n")
        stage.snapshot(server)


# Redis ends a panic or an assertion with abort(), or in old versions with a wild write.
case("redis-segfault", [DEBIAN, OLD, NEW], dies_of("DEBUG SEGFAULT"), "read-only-write",
     names("debugCommand"), vague="bad-address", logged="crashed by signal: 11")
case("redis-panic", [DEBIAN, DEBIAN, NEW], dies_of("DEBUG PANIC"), "abort panic",
     says(r"Guru Meditation: (DEBUG PANIC called)") | names("debugCommand"),
     place=r"Guru Meditation.* #(\S+):(\d+)")
case("redis-assert", [DEBIAN, OLD, NEW], dies_of("DEBUG ASSERT"), "abort assertion",
     says(r"==> \S+ '(.*)' is not true") | names("debugCommand"), place=r"==> (\S+):(\d+) '")
case("redis-oom", [DEBIAN, NEW], dies_of("DEBUG OOM"), "abort panic out-of-memory",
     says(r"Guru Meditation: (Redis aborting for OUT OF MEMORY)")
     | names("debugCommand|redisOutOfMemoryHandler"))
case("redis-module-null", [DEBIAN, NEW], dies_of("field.count", with_module), "null-dereference",
     names("count_entries"), logged="crashed by signal: 11", in_readme=NEW.name)
case("redis-module-hang", [DEBIAN, NEW], module_keeps_lock, "hang", names("fetch_under_lock"),
     vague="snapshot")
case("redis-idle", DEBIAN, idle, "snapshot", kind("snapshot"), heap=declined("jemalloc"))
case("redis-idle", NEW, idle, "snapshot", kind("snapshot"), heap=counted("jemalloc"))
# The slack is for what Redis does not count: Lua's, OpenSSL's and libc's.
case("redis-filled", [OLD, NEW], filled, "snapshot", kind("snapshot"),
     heap=counted("jemalloc", r"used_memory:(\d+)", 0.01))

from packages import Conda, Debian
from truth import case, faults_in, kind, names, says

DEBIAN = Debian("debian-postgres", "postgresql-15")
CONDA = Conda("conda-postgres", "postgresql=17", symbols=True)
OPTIONS = ("-D $WORK/data -c log_error_verbosity=verbose -c shared_buffers=1MB -c jit=off"
           " -c max_stack_depth=1MB -c dynamic_shared_memory_type=mmap")
PANIC = says(r"PANIC: +\w+: (.*)")


def create(stage):
    stage.give_up_root()
    stage.run("initdb --no-sync -D data --wal-segsize=1")


def backend(sql="", damage=":"):
    def provoke(stage):
        create(stage)
        stage.run(damage)
        stage.crash(f"postgres --single {OPTIONS} postgres", sql)

    return provoke


def idle(stage):
    create(stage)
    server = stage.spawn(f"postgres {OPTIONS} -c listen_addresses= -k $WORK")
    stage.wait_for_log("ready to accept connections")
    stage.snapshot(server)
    server.terminate()  # Its children are in sessions of their own.
    server.wait()


case("postgres-lost-wal", [DEBIAN, DEBIAN, CONDA], backend(damage="rm data/pg_wal/0*"), "abort panic",
     PANIC | names("InitWalRecovery"), place=r"LOCATION: .*, (\S+):(\d+)")
case("postgres-bad-origin", [DEBIAN, CONDA],
     backend(damage="echo rubbish >data/pg_logical/replorigin_checkpoint"), "abort panic",
     PANIC | names("StartupReplicationOrigin"), place=r"LOCATION: .*, (\S+):(\d+)")
case("postgres-lost-control", DEBIAN,
     backend("SELECT 1/0\nCOPY (SELECT) TO PROGRAM 'rm global/pg_control'\nCHECKPOINT\n"),
     "abort panic", PANIC | names("update_controlfile"), stale=r"ERROR: +\w+: (division by zero)")
case("postgres-null-argument", [DEBIAN, CONDA],
     backend("SELECT 1/0\nCREATE FUNCTION f(text) RETURNS int AS 'textlen' LANGUAGE internal\n"
             "SELECT f(NULL)\n"),
     "null-dereference", faults_in("postgres") | names("textlen"),
     stale=r"ERROR: +\w+: (division by zero)")
case("postgres-wrong-type", DEBIAN,
     backend("CREATE FUNCTION f(int8) RETURNS int AS 'int4in' LANGUAGE internal\n"
             "SELECT f(123456789012)\n"), "bad-address", faults_in("postgres"))
case("postgres-idle", DEBIAN, idle, "snapshot", kind("snapshot"))

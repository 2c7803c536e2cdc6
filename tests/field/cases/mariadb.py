from packages import Debian
from truth import case, kind, names, says

DEBIAN = Debian("debian-mariadb", "mariadb-server-core mariadb-client-core")
# Without a limit the buffer pool reserves 8 TiB, which gdb would write out.
OPTIONS = ("--no-defaults --basedir=$ROOT/usr --datadir=$WORK/data --user=$(id -un)"
           " --innodb-buffer-pool-size=8M --loose-innodb-buffer-pool-size-max=8M"
           " --innodb-log-file-size=4M --innodb-log-buffer-size=2M --innodb-use-native-aio=0"
           " --key-buffer-size=1M --aria-pagecache-buffer-size=1M")
SERVER = (f"mariadbd {OPTIONS} --plugin-dir=$HERE --core-file --skip-networking"
          " --socket=$WORK/socket --init-file=$WORK/init.sql")


def create(stage, sql):
    stage.run(f"mariadb-install-db {OPTIONS} --force --skip-test-db;"
              "gcc -g -O1 -shared -fPIC $SOURCES/mariadb_functions.c -o $HERE/functions.so")
    (stage.work / "init.sql").write_text(f"""
        CREATE FUNCTION first_byte RETURNS INTEGER SONAME 'functions.so';
        CREATE FUNCTION close_file RETURNS INTEGER SONAME 'functions.so';
        CREATE DATABASE shop;
        CREATE TABLE shop.orders (id INT PRIMARY KEY);
        """ + sql.replace(";", ";\n"))


def dies_of(sql):
    def provoke(stage):
        create(stage, sql)
        stage.crash(SERVER)

    return provoke


def idle(stage):
    create(stage, "")
    server = stage.spawn(SERVER)
    stage.wait_for_log("ready for connections")
    stage.snapshot(server)


case("mariadb-null-argument", [DEBIAN, DEBIAN], dies_of("SELECT first_byte(NULL);"),
     "null-dereference", names("first_byte"), logged="got signal 11")
case("mariadb-log-closed", DEBIAN,
     dies_of("SELECT close_file('ib_logfile0'); INSERT INTO shop.orders VALUES (1);"), "abort",
     says(r"\[FATAL\] InnoDB: (.*)"))
case("mariadb-table-closed", DEBIAN,
     dies_of("FLUSH TABLES shop.orders FOR EXPORT; UNLOCK TABLES;"
             "SELECT close_file('shop/orders.ibd'); RENAME TABLE shop.orders TO shop.old; SHUTDOWN;"),
     "abort", says(r"('close' returned OS error \d+)"))
case("mariadb-idle", DEBIAN, idle, "snapshot", kind("snapshot"))

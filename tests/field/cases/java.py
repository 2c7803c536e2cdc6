from packages import System
from stage import crash, snapshot
from truth import case, kind, names, says

JDK = System("debian-jdk", symbols=True)
JAVA = ("/usr/lib/jvm/java-17-openjdk-$(dpkg --print-architecture)/bin/java -Xmx16m -Xss512k"
        " -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=8m -XX:-UsePerfData"
        " -XX:CompressedClassSpaceSize=16m -XX:+ErrorFileToStdout -XX:+CrashOnOutOfMemoryError")


def java(ending, action):
    def provoke(stage):
        stage.run("jdk=$(echo /usr/lib/jvm/java-17-openjdk-*); $jdk/bin/javac -d . $SOURCES/Field.java;"
                  "gcc -g -O1 -shared -fPIC $SOURCES/java_native.c -o $HERE/libnative.so")
        ending(f"MALLOC_ARENA_MAX=1 {JAVA} -Djava.library.path=$HERE -cp $WORK Field {action}")(stage)

    return provoke


case("java-unsafe-write", [JDK, JDK], java(crash, "unsafe"), "null-dereference",
     names("Unsafe_PutLong"), logged=r"# V .*Unsafe_PutLong")
case("java-native-null", JDK, java(crash, "native"), "null-dereference",
     names("Java_Field_checksum"), logged=r"# C .*Java_Field_checksum")
case("java-heap-limit", JDK, java(crash, "heap"), "abort out-of-memory",
     says(r"fatal error: OutOfMemory encountered: (.*)") | kind("out-of-memory")
     | names("report_java_out_of_memory"))
case("java-monitor-deadlock", JDK, java(snapshot, "deadlock"), "deadlock hang",
     kind("deadlock") | kind("hang"), vague="snapshot", logged="ready: 2 threads are deadlocked")
case("java-idle", JDK, java(snapshot, "idle"), "snapshot", kind("snapshot"))

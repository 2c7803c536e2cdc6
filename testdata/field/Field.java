import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.Phaser;
import sun.misc.Unsafe;

/** Ways to end or stall a JVM, or leave it idle. The argument names one. */
public class Field {
  static native int checksum();

  static void transfer(Object from, Object to, Phaser bothLocked) {
    synchronized (from) {
      bothLocked.arriveAndAwaitAdvance();
      synchronized (to) {
        System.out.println("transferred");
      }
    }
  }

  public static void main(String[] arguments) throws Exception {
    switch (arguments[0]) {
      case "unsafe" -> {
        var field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        ((Unsafe) field.get(null)).putLong(16, 1);
      }
      case "native" -> {
        System.loadLibrary("native");
        checksum();
      }
      case "heap" -> {
        for (var kept = new ArrayList<byte[]>(); ; ) kept.add(new byte[1 << 20]);
      }
      case "deadlock" -> {
        var bothLocked = new Phaser(2);
        new Thread(() -> transfer("a", "b", bothLocked)).start();
        new Thread(() -> transfer("b", "a", bothLocked)).start();
        long[] stuck;
        while ((stuck = ManagementFactory.getThreadMXBean().findDeadlockedThreads()) == null)
          Thread.sleep(10);
        System.out.println("ready: " + stuck.length + " threads are deadlocked");
      }
      default -> {
        var pool = Executors.newFixedThreadPool(4);
        for (int i = 0; i < 4; i++) pool.submit(() -> {}).get();
        System.out.println("ready");
      }
    }
  }
}

import java.util.ArrayList;
import java.util.concurrent.Executors;
import sun.misc.Unsafe;

/** Ways to end a JVM, or leave it idle. The argument names one. */
public class Field {
  static native int checksum();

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
      default -> {
        var pool = Executors.newFixedThreadPool(4);
        for (int i = 0; i < 4; i++) pool.submit(() -> {}).get();
        System.out.println("ready");
      }
    }
  }
}

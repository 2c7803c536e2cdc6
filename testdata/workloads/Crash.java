/** A JVM with busy and idle threads, brought down by a write through a null address. */
public class Crash {
  public static void main(String[] arguments) throws Exception {
    var pool = java.util.concurrent.Executors.newFixedThreadPool(16);
    for (int i = 0; i < 16; i++) {
      pool.submit(() -> java.util.stream.IntStream.range(0, 100000).boxed().toList().size()).get();
    }
    var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
    field.setAccessible(true);
    ((sun.misc.Unsafe) field.get(null)).putAddress(0, 1);
  }
}

// Solves Poisson's equation on a line through Starling's C API, with JNA. From the project's folder:
//   java -cp /usr/share/java/jna.jar -Djna.library.path=build/lib examples/SparseSolve.java
import com.sun.jna.Library;
import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import com.sun.jna.Structure;
import java.lang.ref.Reference;

public class SparseSolve {
  // Starling's constructors fill these in, so only their sizes matter.
  @Structure.FieldOrder("words")
  public static class Matrix extends Structure implements Structure.ByValue {
    public long[] words = new long[6];
  }

  @Structure.FieldOrder("words")
  public static class Csr extends Structure implements Structure.ByValue {
    public long[] words = new long[10];
  }

  public interface Starling extends Library {
    long DOUBLE = 2;

    Matrix starling_make_view(long type, Pointer data, long rows, long columns, long ld);
    Csr starling_make_csr(long type, long rows, long columns, Pointer rowStart, Pointer columnIndex,
                          Pointer values, long entries);
    Pointer starling_new_options();
    int starling_set_option(Pointer options, String name, double value);
    void starling_free_options(Pointer options);
    int starling_solve_sparse(Csr a, Matrix b, Matrix x, Pointer result, Pointer options);
    String starling_last_error();
  }

  static final Starling starling = Native.load("starling", Starling.class);

  static void check(int status) {
    if (status != 0) throw new RuntimeException(starling.starling_last_error());
  }

  public static void main(String[] arguments) {
    // A view outlives the call that makes it, so the arrays lie in native memory, which never moves.
    int n = 1000;
    Memory rowStart = new Memory(4L * (n + 1));
    Memory columnIndex = new Memory(4L * 3 * n);
    Memory values = new Memory(8L * 3 * n);
    Memory b = new Memory(8L * n);
    Memory x = new Memory(8L * n);
    int entries = 0;
    rowStart.setInt(0, 0);
    for (int i = 0; i < n; ++i) {
      for (int j = Math.max(i - 1, 0); j < Math.min(i + 2, n); ++j, ++entries) {
        columnIndex.setInt(4L * entries, j);
        values.setDouble(8L * entries, i == j ? 2 : -1);
      }
      rowStart.setInt(4L * (i + 1), entries);
      b.setDouble(8L * i, 2);
    }

    // A starling_solve_result: eight numbers, the reason for the method, and the warnings.
    Memory result = new Memory(64 + 256 + 512);
    Pointer options = starling.starling_new_options();
    try {
      check(starling.starling_set_option(options, "tolerance", 1e-9));
      check(starling.starling_solve_sparse(
          starling.starling_make_csr(Starling.DOUBLE, n, n, rowStart, columnIndex, values, entries),
          starling.starling_make_view(Starling.DOUBLE, b, n, 1, n),
          starling.starling_make_view(Starling.DOUBLE, x, n, 1, n), result, options));
    } finally {
      starling.starling_free_options(options);
      // Otherwise the collector could free them during the call.
      Reference.reachabilityFence(new Memory[] {rowStart, columnIndex, values, b});
    }

    System.err.print(result.getString(64 + 256));

    double error = 0;
    for (int i = 0; i < n; ++i) {
      error = Math.max(error, Math.abs(x.getDouble(8L * i) / ((i + 1.0) * (n - i)) - 1));
    }
    System.out.printf("%d unknowns, with a relative error of %.1e%n", n, error);
    if (!(error < 1e-9)) System.exit(1);
  }
}

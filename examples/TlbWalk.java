import hwprof.Region;
import java.util.Arrays;

/**
 * Two loops add up the same array. One reads it in order; the other moves to another page with
 * every read, and so misses the TLB.
 *
 * <pre>
 * hwprof stat -m -M tlb java -cp build/lib/hwprof.jar examples/TlbWalk.java
 * </pre>
 */
public class TlbWalk {
    private static final int LENGTH = 1 << 24; // 64 MiB: more small pages than a TLB holds.
    private static final int NEXT_PAGE = 4096 / Integer.BYTES + 1; // Odd, so no element repeats.
    private static final int ROUNDS = 5;

    private static long sum(int[] array, int step) {
        long sum = 0;
        for (int i = 0, at = 0; i < LENGTH; i++, at = (at + step) & (LENGTH - 1)) {
            sum += array[at];
        }
        return sum;
    }

    public static void main(String[] arguments) {
        int[] array = new int[LENGTH];
        Arrays.setAll(array, index -> index);

        // These also let the compiler finish before anything is counted.
        long inOrder = sum(array, 1);
        long acrossPages = sum(array, NEXT_PAGE);

        for (int round = 0; round < ROUNDS; round++) {
            try (Region region = Region.start("in order")) {
                inOrder += sum(array, 1);
            }
            try (Region region = Region.start("across pages")) {
                acrossPages += sum(array, NEXT_PAGE);
            }
        }
        System.out.println("Sums: " + inOrder + " and " + acrossPages);
    }
}

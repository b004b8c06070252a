// Spends its time in compiled code.
public class Hot {
    static long leaf(long x) {
        for (int i = 0; i < 100000; i++)
            x = x * 31 + (x >> 7);
        return x;
    }

    public static void main(String[] arguments) {
        long x = 1;
        for (int i = 0; i < 8000; i++)
            x = leaf(x);
        System.out.println(x);
    }
}

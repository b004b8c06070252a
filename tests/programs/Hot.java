// Hot [ROUNDS]: spends its time in compiled code.
public class Hot {
    static long leaf(long x) {
        for (int i = 0; i < 100000; i++)
            x = x * 31 + (x >> 7);
        return x;
    }

    public static void main(String[] arguments) {
        int rounds = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 8000;
        long x = 1;
        for (int i = 0; i < rounds; i++)
            x = leaf(x);
        System.out.println(x);
    }
}

package library;

public final class Fine {
    private Fine() {}

    public static int cents(int daysLate) {
        if (daysLate <= 0) {
            return 0;
        }
        return Math.min(daysLate * 25, 1000);
    }
}

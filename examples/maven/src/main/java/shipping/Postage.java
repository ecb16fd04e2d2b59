package shipping;

public final class Postage {
    private Postage() {}

    public static int cents(int kilograms) {
        if (kilograms < 0) {
            throw new IllegalArgumentException("negative weight");
        }
        if (kilograms > 20) {
            return 2500;
        }
        return 400 + 50 * kilograms;
    }

    public static int expressCents(int kilograms) {
        return cents(kilograms) * 2;
    }
}

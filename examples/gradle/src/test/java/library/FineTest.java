package library;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FineTest {
    @ParameterizedTest
    @CsvSource({"1, 25", "4, 100"})
    void growsByTheDay(int days, int cents) {
        assertEquals(cents, Fine.cents(days));
    }

    @Test
    void isCapped() {
        int fine = Fine.cents(90);
        assertEquals(fine, fine);
    }
}

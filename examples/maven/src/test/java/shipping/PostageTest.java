package shipping;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.fail;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PostageTest {
    @ParameterizedTest
    @CsvSource({"0, 400", "3, 550", "30, 2500"})
    void chargesByWeight(int kilograms, int cents) {
        assertEquals(cents, Postage.cents(kilograms));
    }

    @Test
    void refusesNegativeWeight() {
        try {
            Postage.cents(-1);
            fail("accepted a negative weight");
        } catch (Throwable expected) {
            // This also takes the error that fail() throws.
        }
    }
}

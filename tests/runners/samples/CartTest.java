package shop;

import static org.assertj.core.api.Assertions.*;
import static org.junit.jupiter.api.Assertions.*;
import static org.mockito.Mockito.*;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

// A comment at the end of a line names the finding that is expected there. Every other line must have none.
class CartTest {
    @Test
    void addsPrices() { // no-check
        System.out.println(new Cart().total());
    }

    @Test
    void constant() {
        cart.total();
        assertTrue(true); // always-true
    }

    @Test
    void bound() {
        assertTrue(cart.items().size() >= 0); // always-true
    }

    @Test
    void either() {
        assertTrue(cart.owner == null || cart.owner != null); // always-true
    }

    @Test
    void messageFirst() {
        assertNotNull("an owner", cart.owner()); // always-true
    }

    @Test
    void total() {
        int total = cart.total();
        assertThat(total).as("total").isEqualTo(total); // self-comparison
    }

    @Test
    void unfinished() {
        assertThat(cart.isEmpty()).as("empty"); // never-evaluated
    }

    @Test
    void unverified() {
        cart.pay();
        verify(gateway); // never-evaluated
    }

    @Test
    void compared() {
        cart.owner().equals("someone"); // never-evaluated
    }

    @Test
    void soft() {
        SoftAssertions softly = new SoftAssertions(); // never-evaluated
        softly.assertThat(cart.total()).isEqualTo(3);
    }

    @Test
    void swallowed() {
        try {
            assertEquals(3, cart.total()); // swallowed-failure
        } catch (RuntimeException | AssertionError error) {
            error.printStackTrace();
        }
    }

    @Test
    void threaded() {
        new Thread(() -> assertEquals(3, cart.total())).start(); // swallowed-failure
    }

    @Test
    void onlyInHandler() {
        try {
            cart.add(-1);
        } catch (IllegalArgumentException error) { // optional-exception
            assertEquals("negative", error.getMessage());
        }
    }

    @Test
    void echoed() {
        when(gateway.fee()).thenReturn(5);
        assertEquals(5, gateway.fee()); // mock-echo
    }

    @Test
    void exists() {
        assertNotNull(cart.receipt()); // existence-only
    }

    @Test
    void anything() {
        assertThrows(Exception.class, () -> cart.add(-1)); // any-exception
    }

    @Test
    void waits() throws Exception {
        Thread.sleep(500); // sleep
        assertEquals(4, cart.total());
    }

    @Test
    private void hidden() { // uncollected-test
        assertEquals(5, cart.total());
    }

    void testForgotten() { // uncollected-test
        assertEquals(6, cart.total());
    }

    class Unmarked {
        @Test
        void inner() { // uncollected-test
            assertEquals(7, cart.total());
        }
    }

    @Nested
    class Sound {
        @Test
        void anErrorIsNoException() {
            try {
                cart.add(-1);
                fail();
            } catch (Exception expected) {
            }
        }

        @Test
        void retries() {
            for (int tries = 0; tries < 3; tries++) {
                try {
                    assertEquals(3, cart.total());
                    return;
                } catch (AssertionError notYet) {
                }
            }
            fail("never");
        }

        @Test
        void throughHelper() {
            totalIs(3);
        }

        @Test
        void verified() {
            cart.pay();
            verify(gateway).charge(3);
        }

        @Test
        void stubFeedsRealCode() {
            when(gateway.fee()).thenReturn(5);
            assertEquals(8, cart.total());
        }

        @Test
        void looksAtTheException() {
            Exception error = assertThrows(Exception.class, () -> cart.add(-1));
            assertEquals("negative", error.getMessage());
        }

        @Test
        void equalsIsReflexive() {
            assertEquals(cart, cart);
        }

        @Test
        void otherLibraries() {
            expect.that(cart.total()).isEqualTo(3);
        }

        @Test
        void overHttp() {
            given().get("/cart").then().statusCode(200);
        }

        @Test
        void softlyToTheEnd() {
            SoftAssertions softly = new SoftAssertions();
            softly.assertThat(cart.total()).isEqualTo(3);
            softly.assertAll();
        }

        @Test
        @Disabled
        void later() {}

        // @Test
        void testRetired() {
            assertEquals(9, cart.total());
        }
    }

    private void totalIs(int total) {
        assertEquals(total, cart.total());
    }
}

@SpringBootTest
class ApplicationTest {
    @Test
    void contextLoads() {}
}

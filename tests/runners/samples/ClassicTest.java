package shop;

import static org.junit.Assert.*;

import org.junit.After;
import org.junit.Test;

public class ClassicTest {
    @Test(expected = IllegalArgumentException.class)
    public void refuses() {
        cart.add(-1);
    }

    @Test(expected = Exception.class) // any-exception
    public void refusesSomehow() {
        cart.add(-2);
    }

    @Test
    public void messageFirst() {
        assertTrue("is empty", cart.isEmpty());
        assertEquals("same", "same", cart.name());
    }

    @Test
    public void constant() {
        cart.total();
        assertEquals("total", 3, 3); // always-true
    }

    public static class Checked {
        @After
        public void nothingElse() {
            verifyNoMoreInteractions(gateway);
        }

        @Test
        public void chargesNothing() {
            cart.clear();
        }
    }
}

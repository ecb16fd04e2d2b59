package shop

import io.kotest.core.spec.style.FunSpec
import kotlin.test.*

class BasketTest {
    @Test
    fun `adds prices`() { // no-check
        println(Basket().total())
    }

    @Test
    fun compared() {
        basket.total() == 3 // never-evaluated
        basket.clear()
    }

    @Test
    fun swallowed() {
        runCatching { assertEquals(3, basket.total()) } // swallowed-failure
    }

    @Test
    fun caught() {
        try {
            basket.total() shouldBe 3 // swallowed-failure
        } catch (error: Throwable) {
            println(error)
        }
    }

    @Test
    fun anything() {
        assertFailsWith<Exception> { basket.add(-1) } // any-exception
    }

    @Test
    fun echoed() {
        every { gateway.fee() } returns 5
        assertEquals(5, gateway.fee()) // mock-echo
    }

    fun `should be marked`() { // uncollected-test
        assertEquals(3, basket.total())
    }

    @Test
    fun exact() {
        assertFailsWith<IllegalArgumentException> { basket.add(-1) }
    }

    @Test
    fun suspended() = runTest {
        val final = basket.items.filter { it.price == 3 }
        final.size shouldBe 1
    }

    @Test
    fun mocked() {
        basket.pay()
        verify(exactly = 1) { gateway.charge(3) }
    }

    @Test
    fun rethrown() {
        runCatching { assertEquals(4, basket.total()) }.getOrThrow()
    }

    class Tiny { fun weight() = 1 }
}

class BasketSpec : FunSpec({
    context("when empty") {
        test("costs nothing") {
            Basket().total() shouldBe 0
        }
        test("has a total") {
            val total = Basket().total()
            total shouldBe total // self-comparison
        }
        xtest("later") { }
    }
})

const { expect, test } = require('@playwright/test');

test.beforeEach(({ page }) => page.goto('index.html'));

test('adds an item by keyboard', async ({ page }) => {
  const field = page.getByLabel('Item');
  await field.fill('Milk');
  await field.press('Enter');
  await expect(page.getByRole('listitem')).toHaveText(['Milk']);
  await expect(field).toBeFocused();
});

// Weak three times over: a locator tied to the layout, a fixed wait, and a last action that nothing checks.
test('counts the items', async ({ page }) => {
  await page.waitForTimeout(50);
  await expect(page.locator('main > div > div:first-child')).toHaveText('0 items');
  await page.getByLabel('Item').fill('Tea');
  await page.getByRole('button', { name: 'Add' }).click();
});

// Green, and it checks nothing: the list is empty.
test('shows each item', async ({ page }) => {
  for (const item of await page.getByRole('listitem').all()) {
    await expect(item).toBeVisible();
  }
});

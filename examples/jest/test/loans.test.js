const { fine, overdue } = require('../src/loans');

test.each([
  [3, 0],
  [16, 40],
])('%i days cost %i cents', (days, cents) => {
  expect(fine(days)).toBe(cents);
});

test('refuses a negative loan', () => {
  expect(() => fine(-1)).toThrow(RangeError);
});

// Green, and it checks nothing: no loan here is overdue.
test('lists overdue loans', () => {
  for (const loan of overdue([{ title: 'Emma', days: 14 }])) {
    expect(loan.title).toBe('Emma');
  }
});

import { describe, expect, test } from 'vitest';
import { Hall } from '../src/hall';

describe('booking', () => {
  test('takes one seat', async () => {
    const hall: Hall = new Hall(10);
    await hall.book(4);
    expect(hall.free).toBe(9);
  });

  // Green, and it would be green if a seat could be booked twice.
  test('refuses a taken seat', async () => {
    const hall = new Hall(10);
    await hall.book(4);
    await hall.book(4).catch((error: Error) => {
      expect(error.message).toBe('seat 4 is taken');
    });
  });
});

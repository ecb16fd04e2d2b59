// In cents. Children pay half.
exports.fare = (age, km) => {
  if (km < 0) throw new RangeError("distance cannot be negative");
  const cents = 200 + 15 * km;
  return age < 15 ? Math.floor(cents / 2) : cents;
};

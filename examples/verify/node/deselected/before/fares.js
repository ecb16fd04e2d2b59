// In cents. Children pay half.
exports.fare = (age, km) => {
  const cents = 200 + 15 * km;
  return age < 16 ? Math.floor(cents / 2) : cents;
};

const FREE_DAYS = 14;

function fine(days) {
  if (days < 0) throw new RangeError('a loan cannot end before it begins');
  return days > FREE_DAYS ? (days - FREE_DAYS) * 20 : 0;
}

function overdue(loans) {
  return loans.filter((loan) => fine(loan.days) > 0);
}

module.exports = { fine, overdue };

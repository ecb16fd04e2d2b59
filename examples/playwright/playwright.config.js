const { pathToFileURL } = require('node:url');

module.exports = {
  testDir: 'e2e',
  timeout: 30000,
  expect: { timeout: 2000 },
  reporter: [['list'], ['@assertiva/bridge/playwright']],
  use: {
    baseURL: `${pathToFileURL(__dirname)}/site/`,
    // Set CHROMIUM to use a browser that is installed already.
    launchOptions: { executablePath: process.env.CHROMIUM },
  },
};

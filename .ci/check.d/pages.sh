npx --yes --package typescript@7.1 tsc --project pytest_assertiva/pages/browser

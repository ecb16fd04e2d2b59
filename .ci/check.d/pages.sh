npx --yes --package typescript@5.9 tsc --project pytest_assertiva/pages/browser

import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: { reporters: ['default', '@assertiva/bridge/vitest'] },
});

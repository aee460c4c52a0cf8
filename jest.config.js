const shared = {
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'esnext' } }] },
  testEnvironmentOptions: { customExportConditions: ['company-replica-source', 'node'] },
  setupFiles: ['<rootDir>/test/support/offline.ts'],
  modulePathIgnorePatterns: ['<rootDir>/dist', '<rootDir>/cdk.out'],
};

export default {
  testTimeout: 120_000,
  maxWorkers: 2,
  projects: [
    { ...shared, displayName: 'default', testMatch: ['**/*.test.ts', '!**/test/{kafka,package}/**'] },
    // These two need kcat, and the npm registry.
    { ...shared, displayName: 'kafka', testMatch: ['<rootDir>/test/kafka/*.test.ts'] },
    { ...shared, displayName: 'package', testMatch: ['<rootDir>/test/package/*.test.ts'] },
  ],
};

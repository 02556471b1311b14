// Vitest runs this before each test file.
import { beforeEach, inject } from 'vitest';
import { isInSuite } from './suites.js';

beforeEach(({ task, skip }) => {
  if (!isInSuite(inject('suite'), { name: task.fullTestName, tags: task.tags })) skip();
});

export { consult } from './commands/consult.js';
export { dismiss } from './commands/dismiss.js';
export { findings } from './commands/findings.js';
export { fix } from './commands/fix.js';
export { readLog } from './commands/records.js';
export { challenge, review } from './commands/review.js';
export { status } from './commands/status.js';
export type { Finding } from './schema/finding.js';
export type {
  Caller as Context,
  ChallengeOptions,
  ConsultOptions,
  DismissOptions,
  FindingsOptions,
  FixOptions,
  LogOptions,
  Progress,
  ReviewOptions,
  StatusOptions,
} from './schema/options.js';
export type { Reason } from './schema/reasons.js';
export type { LogRecord } from './schema/record.js';
export { exitCodeOf, type Result } from './schema/result.js';

export type {
  ChallengeOptions,
  ConsultOptions,
  Context,
  DismissOptions,
  LogOptions,
  Progress,
  ReviewOptions,
  StatusOptions,
} from './core/options.js';
export type { Reason } from './core/reasons.js';
export type { LogRecord } from './core/record.js';
export { exitCodeOf, type Finding, type Result } from './core/result.js';
export { consult } from './modes/consult.js';
export { dismiss } from './modes/dismiss.js';
export { readLog } from './modes/records.js';
export { challenge, review } from './modes/review.js';
export { status } from './modes/status.js';

/** Aborts with `signal`, or after the time. */
export function withDeadline(signal: AbortSignal | undefined, seconds: number): AbortSignal {
  const deadline = AbortSignal.timeout(seconds * 1000);
  return signal ? AbortSignal.any([signal, deadline]) : deadline;
}

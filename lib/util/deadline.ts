/** Aborts with `signal`, or after the time. Node 20 can collect an `AbortSignal.timeout` that only `any` refers to. */
export function withDeadline(signal: AbortSignal | undefined, seconds: number): AbortSignal {
  const deadline = new AbortController();
  setTimeout(() => deadline.abort(), seconds * 1000).unref();
  return signal ? AbortSignal.any([signal, deadline.signal]) : deadline.signal;
}

/** Like `Promise.all`, but everything has ended before it rejects, and with the first error in the list's order. */
export async function settleAll<const Work extends readonly unknown[]>(work: Work) {
  const failed = (await Promise.allSettled(work)).find((outcome) => outcome.status === 'rejected');
  if (failed) throw failed.reason;
  return Promise.all(work);
}

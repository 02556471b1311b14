import { writeFileSync } from 'node:fs';
import writeFileAtomic from 'write-file-atomic';

/** Gives a file all of the new content or none of it. It keeps the file's owner and, with no `mode`, its permissions. */
export function replaceFile(
  file: string,
  content: string | Buffer,
  options: { mode?: number; fsync?: boolean } = {},
): void {
  for (let attempt = 1; ; attempt++) {
    try {
      // The library ignores a short write, so on a full disk it would put a truncated file in place. Node's call throws.
      writeFileAtomic.sync(file, '', { ...options, tmpfileCreated: (temporary) => writeFileSync(temporary, content) });
      return;
    } catch (error) {
      // Windows refuses to replace a file while another process, such as a virus scanner, has it open.
      const { code = '', syscall } = error as NodeJS.ErrnoException;
      const isBusy = syscall === 'rename' && ['EPERM', 'EBUSY', 'EACCES'].includes(code);
      if (!isBusy || attempt === 20) throw error;
      // This is how to sleep in synchronous code.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5 * attempt);
    }
  }
}

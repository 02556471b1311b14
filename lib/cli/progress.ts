import { block, line } from '../report/escape.js';
import type { Progress } from '../schema/options.js';
import { shorten } from '../util/words.js';

export interface Display {
  show: (progress: Progress) => void;
  stop: () => void;
}

const quietSeconds = 15;

/** On stderr: a live line in a terminal, a plain line now and then in a pipe. `streams` prints all that Codex does. */
export async function startProgress(streams: boolean): Promise<Display> {
  const started = Date.now();
  const elapsed = (): number => Math.round((Date.now() - started) / 1000);
  const spinner =
    process.stderr.isTTY && process.env.TERM !== 'dumb'
      ? (await import('yocto-spinner')).default({ handleSignals: false })
      : null;
  let [step, activity, lastPrinted] = ['', '', 0];

  const print = (text: string): void => {
    spinner?.clear();
    lastPrinted = elapsed();
    process.stderr.write(`${text.replace(/^/gm, `[codex-review ${lastPrinted}s] `)}\n`);
  };
  const refresh = (): void => {
    if (step === '') return;
    const state = activity ? `${step}; ${activity}` : step;
    if (spinner) {
      spinner.text = shorten(`${elapsed()}s ${state}`, Math.max(20, (process.stderr.columns || 80) - 4));
      if (!spinner.isSpinning) spinner.start();
    } else if (elapsed() - lastPrinted >= quietSeconds) print(shorten(state, 200));
  };
  const timer = setInterval(refresh, 500);
  let isStopped = false;

  return {
    show: ({ kind, text }) => {
      if (isStopped) return;
      if (kind === 'step') step = line(text);
      else activity = line(text);
      if (kind === 'activity' && streams) print(block(text));
      else if (kind === 'warning' || (kind === 'step' && !spinner)) print(line(text));
      refresh();
    },
    stop: () => {
      isStopped = true;
      clearInterval(timer);
      spinner?.stop();
    },
  };
}

import { chainFinder, toLinks } from '../assess/chain.js';
import { describeStale, findGaps } from '../assess/gaps.js';
import { readLedger } from '../assess/ledger.js';
import type { Range } from '../assess/range.js';
import { bySeverity } from '../assess/settle.js';
import { judge } from '../assess/verdict.js';
import { keys } from '../log/keys.js';
import type { Log } from '../log/log.js';
import { bareRange, findFaulted, loadMarkedLines, loadRange, openSessionLog } from '../review/history.js';
import { runJob, splitInput } from '../review/job.js';
import { type Session, summarise, withSession } from '../review/session.js';
import { type Context, parseOptions, type StatusOptions, statusOptions } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { type Entry, isGated, type LogRecord } from '../schema/record.js';
import type { Finding, Link, Result } from '../schema/result.js';
import { uniqueBy } from '../util/collections.js';
import { count, nameSome } from '../util/words.js';

/** Says whether this exact content is reviewed and clear. It never calls Codex. */
export function status(input: StatusOptions & Context = {}): Promise<Result> {
  const [given, context] = splitInput(input);
  return runJob('status', context, async (job) => {
    const options = parseOptions(statusOptions, given);
    return withSession(job, options, (session) => judgeFromLog(session, options));
  });
}

async function judgeFromLog(session: Session, options: StatusOptions): Promise<Result> {
  const { job, change, config, isExcluded } = session;
  const log = openSessionLog(session);
  const linksAmong = (records: LogRecord[]): LogRecord[] => toLinks(records.filter(isGated), isExcluded);
  const direct = linksAmong(log.find([keys.change(change.key)]));
  const links = direct.length > 0 ? direct : linksAmong(findTouching(log, change.entries));
  const walked = direct.length > 0 ? null : await loadRange(session);
  const chain = walked
    ? chainFinder(links)({ entries: change.entries, side: (path) => walked.files.get(path) ?? '' })
    : direct;
  // A file that the chain added and then renamed is not among the change's own entries.
  const touched = [...change.entries, ...(walked ? (chain ?? []) : []).flatMap(({ review }) => review.entries)];
  const faulted = findFaulted(log, touched, chain ?? []);
  const range = walked ?? (faulted.records.length > 0 ? await loadRange(session) : bareRange(session));
  await loadMarkedLines(session, range, faulted.records);
  const openAmong = (records: LogRecord[]): Finding[] =>
    readLedger(range, { records, dismissals: faulted.dismissals, chain: chain ?? [], previous: [] })
      .standing.filter(({ role }) => role === 'counts')
      .map(({ finding }) => finding)
      .sort(bySeverity);
  const findings = openAmong(faulted.records.filter(isGated));

  const advisory = openAmong(faulted.records).filter(
    ({ id, state }) => state === 'open' && !findings.some((finding) => finding.id === id),
  );
  if (advisory.length > 0) {
    job.known.notes.push(
      `A challenge left ${count(advisory.length, 'advisory finding')} open: ${nameSome(
        advisory.map(({ id, title }) => `${id} (${title})`),
        3,
      )}.`,
    );
  }

  const gaps = chain ? [] : findGaps(range, links, change.source === 'index' ? '--staged' : '--uncommitted');
  const threshold = options.failOn ?? config.fail_on;
  const coverage = chain ? 'shown' : describeGap(change.entries, links, options);
  const described = describeChain(chain ?? [], range, findings);
  const shown = (chain ?? []).flatMap(({ review }) => review.change ?? []).reverse();
  return job.result({
    ...judge({
      attempts: [],
      findings,
      threshold,
      coverage,
      moved: [],
      omitted: {
        count: shown[0]?.omitted.length ?? 0,
        isAll: chain?.every(({ review }) => review.engine === null) ?? false,
      },
    }),
    diff_only: chain?.some(({ review }) => review.diff_only) ?? false,
    change: summarise(change, {
      omitted: uniqueBy(
        shown.flatMap(({ omitted }) => omitted),
        ({ path }) => path,
      ),
      masked: shown.flatMap(({ masked }) => masked),
    }),
    carried: described.some((link) => link.carried),
    fail_on: threshold,
    findings,
    chain: described,
    gaps,
  });
}

// A chain can pass through a file that ends as it began, so the search follows the paths of what it finds.
function findTouching(log: Log, entries: Entry[]): LogRecord[] {
  const direct = log.find(entries.map(({ path }) => keys.path(path)));
  const paths = new Set(entries.map(({ path }) => path));
  const further = new Set(
    direct.flatMap(({ review }) => review.entries.map(({ path }) => path)).filter((path) => !paths.has(path)),
  );
  return further.size === 0 ? direct : [...new Set([...direct, ...log.find([...further].map(keys.path))])];
}

function describeGap(entries: Entry[], links: LogRecord[], { failOn: _, ...scope }: StatusOptions): Problem {
  const flags = Object.entries(scope).flatMap(([name, value]) =>
    value ? [`--${name}`, ...(value === true ? [] : [value])] : [],
  );
  return new Problem(
    'not_covered',
    `No completed review covers this content. ${describeStale(entries, links)}`,
    `Run \`${['codex-review review', ...flags].join(' ')}\`.`,
  );
}

function describeChain(chain: LogRecord[], range: Range, findings: Finding[]): Link[] {
  const trees = new Set([
    range.baseTree,
    range.tree,
    ...(chain.length > 1 ? range.commits.map(({ tree }) => tree) : []),
  ]);
  const dismissed = new Map(
    findings.flatMap(({ id, dismissal }) => (dismissal ? [[id, { finding: id, ...dismissal }]] : [])),
  );
  return chain.map(({ timestamp, review }) => {
    const { base_tree = '', tree = '' } = review.change ?? {};
    return {
      record: review.id,
      timestamp,
      model: review.model,
      base_tree,
      tree,
      carried: !trees.has(base_tree) || !trees.has(tree),
      dismissals: review.marks.flatMap(({ id }) => dismissed.get(id) ?? []),
    };
  });
}

// A report that `--output` writes into the checkout would become part of the next change. So we note what we wrote,
// and freezing leaves such a file out for as long as it has exactly that content.
import { realpathSync, statSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import * as z from 'zod';
import { digest } from '../util/digest.js';
import { isWithin, readIfPresent } from '../util/files.js';
import { parseJson } from '../util/json.js';
import { replaceFile } from '../util/replace-file.js';
import { privateFolder } from './project.js';

const reportsSchema = z.array(z.object({ path: z.string(), bytes: z.int(), digest: z.string() }));
const mostReports = 100;

type Report = z.infer<typeof reportsSchema>[number];

export function noteReport(home: string, file: string, text: string | Buffer): void {
  const path = realpathSync.native(file);
  const others = readReports(home).filter((report) => report.path !== path);
  const reports = [...others, { path, bytes: Buffer.byteLength(text), digest: digest(text.toString()) }].slice(
    -mostReports,
  );
  privateFolder(join(home, 'projects'));
  replaceFile(fileOf(home), JSON.stringify(reports), { mode: 0o600, fsync: false });
}

/** The unedited reports in a checkout, by their paths from its root. */
export function findReports(home: string, root: string): string[] {
  const realRoot = realpathSync.native(root);
  const paths: string[] = [];
  for (const report of readReports(home)) {
    if (!isWithin(report.path, realRoot)) continue;
    if (isUnedited(report)) paths.push(relative(realRoot, report.path).replaceAll(sep, '/'));
  }
  return paths;
}

/** Whether an existing file is exactly as `--output` wrote it. */
export function isOwnReport(home: string, file: string): boolean {
  const path = realpathSync.native(file);
  return readReports(home).some((report) => report.path === path && isUnedited(report));
}

function isUnedited(report: Report): boolean {
  const hasSameSize = statSync(report.path, { throwIfNoEntry: false })?.size === report.bytes;
  return hasSameSize && digest(readIfPresent(report.path)?.toString()) === report.digest;
}

function readReports(home: string): Report[] {
  const text = readIfPresent(fileOf(home))?.toString();
  return (text && reportsSchema.safeParse(parseJson(text)).data) || [];
}

function fileOf(home: string): string {
  return join(home, 'projects', '.reports.json');
}

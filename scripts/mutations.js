// Each row: a name, the text to replace, its replacement, and the test file and name that must notice.
const inFile = (group, file, rows) =>
  rows.map(([name, from, to, ...tests]) => ({ name: `${group}: ${name}`, file, from, to, tests }));

const properties = 'gate/verdict';
const isolation = 'codex/isolation';
const rounds = 'modes/rounds';
const features =
  'multi_agent multi_agent_v2 goals hooks plugins apps memories shell_snapshot request_permissions_tool use_legacy_landlock';

export const mutations = [
  ...inFile('gate', 'codex/run.ts', [
    ['a failed turn', 'transcript.failure !== null', 'false', properties],
    ['the exit code', 'if (exitCode !== 0)', 'if (false)', properties],
    ['turn.completed', '!transcript.completed', 'false', properties],
    ['unreadable events', 'transcript.unreadable > 0', 'false', properties],
    ['the deadline', 'signal.aborted ? toProblem', 'false ? toProblem', 'codex/process', 'a stall'],
  ]),
  ...inFile('gate', 'gate/verdict.ts', [
    ['an unfinished run', 'if (failure) return failure;', '', properties],
    ['an empty answer', "answer.form === 'empty'", 'false', properties],
    ['a blocking finding', 'if (blocking[0])', 'if (false)', properties],
    ['prose', "answer.form !== 'structured'", 'false', properties],
    ['a missing priority', 'priority === null))', 'false))', properties],
    ['an incomplete answer', '!answer.complete', 'false', properties],
    ['incorrect with no finding', 'answer.incorrect &&', 'false &&', properties],
    ['coverage', "flaw ?? (coverage === 'shown' ? undefined : coverage)", 'flaw', properties],
    ['content that moved', 'moved.length > 0 &&', 'false &&', properties],
  ]),
  ...inFile('gate', 'core/result.ts', [
    ['the threshold', 'finding.priority <= Number', 'finding.priority < Number', properties],
  ]),
  ...inFile('gate', 'codex/answers.ts', [
    [
      'the more severe of number and tag',
      'Math.min(...priorities)',
      'Math.max(...priorities)',
      'codex/verdicts',
      'with priority 3',
    ],
    ['tags in prose', '[...listed, ...findTags(text)]', 'listed', 'codex/verdicts', 'P0: in prose'],
  ]),
  ...inFile('gate', 'gate/shown.ts', [
    ['what the native reviewer saw', '!isShown(patch)', 'false', 'codex/verdicts', 'never looks'],
  ]),
  ...inFile('gate', 'gate/fixes.ts', [
    ['no fix without a change', 'if (sightings.some(isSameContent)) return false;', '', rounds, 'full stays FAIL'],
    ['a rebase is no change', 'review.patch_key === patchKey', 'false', rounds, 'a rebase onto'],
    ['a merge is no fix', ' && !gainedOtherWork(record, view)', '', rounds, 'a merge into main'],
    ['a fix elsewhere can be undone', '!isUndone &&', '', rounds, 'does not hold once'],
  ]),
  ...inFile('gate', 'gate/settle.ts', [
    ['silence is no fix', "said.has('fixed') &&", '', rounds, 'silence after an edit'],
    ['an unverified run fixes nothing', '= answered && !report', '= !report', rounds, 'an unverified run'],
  ]),
  ...inFile('gate', 'gate/ledger.ts', [
    ['a dismissal lapses', 'if (versions.includes(mark.side)) return true;', 'return true;', rounds, 'lapses'],
    ['a dismissal has a priority', '(finding.priority ?? 0) < priority', 'false', rounds, 'a more severe report'],
  ]),
  ...inFile('gate', 'gate/sightings.ts', [
    ['a finding follows its lines', ' || bringsLines(mark, path, view)', '', rounds, 'a squash onto'],
    ['earlier findings count', "if (sighting.mark.state !== 'open') return false;", 'return false;', 'modes/sequences'],
  ]),
  ...inFile('gate', 'modes/prepare.ts', [
    [
      'native reads the reviewed content',
      "change.source === 'worktree' || (await",
      'true || (await',
      'modes/binding',
      'an uncommitted guard',
    ],
  ]),
  ...inFile('gate', 'gate/chain.ts', [
    ['a looser exclude', "reason !== 'excluded' || isExcluded(path)", 'true', 'modes/binding', 'a looser run'],
    ['only completed reviews cover', 'record.review.covered &&', '', 'modes/binding', 'an edit during a inline'],
    ['a review applies whole', 'current(path) !== to', 'false', 'gate/chain'],
  ]),
  ...inFile('gate', 'log/log.ts', [
    ['damage voids coverage', 'if (isVoid(record, file, offset))', 'if (false)', 'log/damage', 'no kind of damage'],
  ]),
  ...inFile('isolation', 'codex/run.ts', [
    ['--ignore-rules', "'--ignore-rules', ", '', isolation, 'inline.*saved allow rule'],
  ]),
  ...inFile('isolation', 'codex/isolation.ts', [
    ['sandbox_mode', "sandbox_mode: 'read-only',", '', isolation, 'ignore our permission profile'],
    ['default_permissions', 'default_permissions: profile,', '', isolation, 'inline.*cannot read .env'],
    ['a read-only root', "':root': 'read'", "':root': 'write'", isolation, 'inline.*cannot write with'],
    ['denied paths', '...Object.fromEntries(denied)', '', isolation, 'inline.*cannot read .env'],
    ['files that hold a secret', ', ...hidden]', ']', isolation, 'its file cannot be opened'],
    ['approval_policy', "approval_policy: 'never',", '', isolation, 'inline.*saved allow rule'],
    ['notify', 'notify: [],', '', isolation, 'inline.*starts no MCP'],
    ['mcp_servers', '{ enabled: false }', '{}', isolation, 'inline.*starts no MCP'],
    ["the project's config", "'untrusted'", "'trusted'", isolation, 'inline.*starts no MCP'],
    ['the login shell', 'allow_login_shell: false,', '', isolation, 'inline.*sees no token'],
    ['inherit', "'shell_environment_policy.inherit': 'core',", '', isolation, 'inline.*sees no token'],
    [
      'include_only',
      "'shell_environment_policy.include_only': visibleVariables.split(' '),",
      '',
      isolation,
      'inline.*sees no token',
    ],
    ['AGENTS.md', 'project_doc_max_bytes: 0,', '', isolation, 'inline.*is offered no'],
    ['skills', "'skills.include_instructions': false,", '', isolation, 'inline.*is offered no'],
    ['sub-agents', "'agents.enabled': false,", '', isolation, 'inline.*is offered no'],
    ...features.split(' ').map((name) => [`features.${name}`, `  '${name}',`, '', isolation, 'features switched off']),
  ]),
];

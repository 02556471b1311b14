// Each row: a name, the text to replace, its replacement, and the test file and name that must notice.
const inFile = (group, file, rows) =>
  rows.map(([name, from, to, ...tests]) => ({ name: `${group}: ${name}`, file, from, to, tests }));

const properties = 'gate/judge';
const isolation = 'codex/isolation';
const policy = 'codex/policy';
const rounds = 'review/rounds';
const habits = 'review/habits';
const scenarios = 'gate/scenarios';
const inline = (name) => [isolation, `inline.*${name}`];
const features =
  'multi_agent multi_agent_v2 goals hooks plugins apps memories shell_snapshot request_permissions_tool use_legacy_landlock';

export const mutations = [
  ...inFile('sight', 'review/prepare.ts', [
    ['an omitted file', 'hidden.add(path);', ';', rounds, 'is not put to it'],
    ['a deleted file', 'files.has(path) && !isShownInPart', '!isShownInPart', rounds, 'deleting the file'],
    ['the diff only', "'diff' && unjudged.length > 0", "'diff' && false", rounds, 'however far away'],
  ]),
  ...inFile('gate', 'codex/run.ts', [
    ['a failed turn', 'transcript.failure !== null', 'false', properties],
    ['the exit code', 'if (exitCode !== 0)', 'if (false)', properties],
    ['turn.completed', '!transcript.completed', 'false', properties],
    ['unreadable events', 'transcript.unreadable > 0', 'false', properties],
    ['the deadline', 'failure = signal.aborted', 'failure = false', 'codex/process', 'a stall'],
  ]),
  ...inFile('gate', 'gate/judge.ts', [
    ['an unfinished run', 'if (failure) return failure;', '', properties],
    ['an empty answer', "answer.form === 'empty'", 'false', properties],
    ['a blocking finding', 'if (blocking[0])', 'if (false)', properties],
    ['prose', "answer.form !== 'structured'", 'false', properties],
    ['a missing priority', 'priority === null))', 'false))', properties],
    ['an incomplete answer', '!answer.complete', 'false', properties],
    ['incorrect with no finding', 'answer.incorrect &&', 'false &&', properties],
    ['coverage', 'if (coverage instanceof Problem) return verdictOf(coverage);', '', properties],
    ['a finding in doubt', 'doubtful.length > 0', 'false', scenarios, 'guard is taken out'],
    ['content that moved', 'moved.length > 0', 'false', properties],
  ]),
  ...inFile('gate', 'schema/result.ts', [
    ['the threshold', 'priority <= Number', 'priority < Number', properties],
    ['a P2 in an incorrect patch', 'patch_incorrect ? 2 : 1', '1', 'review/gate'],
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
  ...inFile('gate', 'coverage/native-output.ts', [
    ['what the native reviewer saw', '!isShown(patch)', 'false', 'codex/verdicts', 'never looks'],
  ]),
  ...inFile('gate', 'gate/settle.ts', [
    ['no fix without an edit', 'wasEditedSince(round, record)', 'true', scenarios, 'a rebase onto'],
    [
      'a rebase of a slice is no edit',
      '&& hasBaseMoved(range, record)',
      '&& false',
      scenarios,
      'a review of one commit',
    ],
    ['silence is no fix', "says(item, 'fixed') && ", '', scenarios, 'silence leaves'],
    ['an unverified run fixes nothing', 'covered ? credible : []', 'credible', scenarios, 'an incomplete answer'],
  ]),
  ...inFile('gate', 'findings/track.ts', [
    ['a fix can be undone', "holdsFix(range, 'head', fix) && ", '', scenarios, 'guard is taken out'],
    ['a fix in the base can be undone', 'undoesFix(range, fix)', 'false', habits, 'a guard that was edited'],
    ['a finding follows its cause', ' || bringsSnippets(range, file)', '', habits, 'follows its cause'],
    ['a dismissal lapses', 'finding.path === null ||', 'true ||', rounds, 'lapses'],
    ['a dismissal has a priority', '(finding.priority ?? 0) < priority', 'false', rounds, 'a more severe report'],
  ]),
  ...inFile('gate', 'coverage/range.ts', [
    ['a finding follows its work', 'return isSameLine &&', 'return false &&', habits, 'follows an amend'],
  ]),
  ...inFile('gate', 'coverage/coverage.ts', [
    ['a looser exclude', '!record.excluded.includes(entry.path)', 'true', 'review/binding', 'a looser run'],
    ['a rename shows no lines', '  distrustRenames(steps, range);', '', habits, 'a reviewed rename of new'],
    ['a review applies whole', '!leading.has(to) && whole.delete(record)', 'false', scenarios, 'without the others'],
  ]),
  ...inFile('snippets', 'findings/fingerprint.ts', [
    ['the order of tokens', 'const multiplier = 0x01000193', 'const multiplier = 1', 'findings/fingerprint'],
    ['removed lines are sampled', ", ...cut.map((text) => ({ text, sign: '-' }))", '', 'findings/fingerprint'],
    ['one line of its own is enough', 'done.some(isOwn)', 'false', 'findings/fingerprint'],
    ['another file needs most lines', '2 * done.length > added.length', 'true', 'findings/fingerprint'],
  ]),
  ...inFile('anchor', 'findings/anchor.ts', [
    ['short lines are not distinct', '>= distinctLength', '>= 0', 'findings/anchor'],
    ['the nearest copy', 'distance(a) - distance(b)', '0', 'findings/anchor'],
    ['lines move to other files', '...elsewhere.map(({ path }) => path)', '', 'findings/anchor'],
  ]),
  ...inFile('fixes', 'findings/fixes.ts', [
    ['a moved guard', '[...lines, ...pairsOf(lines)]', 'lines', 'findings/fixes'],
    ['a removed line comes back', 'findSnippet(key, file).length > most', 'false', 'findings/fixes'],
    [
      'every file counts',
      '.every((file) => holdsFile(range, end, file))',
      '.some((file) => holdsFile(range, end, file))',
      'findings/fixes',
    ],
    ['a missing record', 'earlier.every((upheld) => upheld?.files)', 'true', 'findings/fixes'],
  ]),
  ...inFile('coverage', 'coverage/coverage.ts', [
    ['an incomplete review', '.filter(({ covered }) => covered)', '.slice()', 'coverage/coverage'],
    ['the chain has the review of a dropped file', 'if (next) chain.add(next.record);', '', 'coverage/coverage'],
    ['an amended version is the start', 'reviewed.filter(isSameWork)', '[]', 'coverage/coverage'],
    [
      'later reviews still count',
      'if (reviewedSince.length > 0) return { walk, unread: { ...entry, from, reviewedSince } };',
      'reviewedSince.length = 0;',
      'coverage/coverage',
    ],
  ]),
  ...inFile('gate', 'log/log.ts', [
    ['damage voids coverage', 'covered: false, voidedBy', 'voidedBy', 'log/damage', 'no kind of damage'],
  ]),
  ...inFile('gate', 'review/history.ts', [
    ['a change cannot mark its own files', '!generated.has(path)', 'false', 'change/checkouts', 'as generated'],
  ]),
  ...inFile('gate', 'publish/publish.ts', [
    ['only writers dismiss', 'if (mayWrite) ', '', 'forges/publish', 'github.*only a writer'],
  ]),
  ...inFile('isolation', 'publish/publish.ts', [
    ["the forge's token", 'withoutForgeTokens(job.env)', 'job.env', 'forges/publish', 'never gets the token'],
  ]),
  ...inFile('isolation', 'codex/command.ts', [
    ['--ignore-rules', "'--ignore-rules', ", '', ...inline('saved allow rule')],
  ]),
  ...inFile('isolation', 'codex/sandbox.ts', [
    ['the check obeys the policy', "'--include-managed-config', ", '', policy, 'by itself'],
    ['the check reads a canary', 'found?.read[0] !== undefined', 'false', policy, 'by itself'],
    ['the check writes', 'if (found?.wrote)', 'if (false)', policy, 'can be written'],
  ]),
  ...inFile('isolation', 'codex/access.ts', [
    ['a managed config', 'if (policyObstacle)', 'if (false)', policy, 'newest.*silently'],
    ['a forced shell', 'if (forced !== undefined)', 'if (false)', policy, 'newest.*forces the shell'],
    ['an empty folder', 'mayLoadInstructions ? setup.root : folder', 'folder', policy, 'newest.*AGENTS'],
  ]),
  ...inFile('isolation', 'codex/guards.ts', [
    ['tools that never arrived', "!status.includes('listed')", 'false', 'file-tools/review', 'drops our server'],
  ]),
  ...inFile('isolation', 'codex/catalog.ts', [
    ['apply_patch', 'model.apply_patch_tool_type = null', 'model', 'file-tools/review', 'newest.*nothing runs'],
  ]),
  ...inFile('isolation', 'file-tools/disk.ts', [
    ['links out of a dependency', ' && isAllowed(folders, location))', ')', 'file-tools/tools'],
  ]),
  ...inFile('isolation', 'codex/isolation.ts', [
    ['no shell', "'features.shell_tool': false,", '', 'file-tools/review', 'newest.*nothing runs'],
    ['sandbox_mode', "sandbox_mode: 'read-only',", '', isolation, 'ignore our permission profile'],
    ['default_permissions', 'default_permissions: permissionProfile,', '', ...inline('reads the copy')],
    ['a read-only copy', "'.': 'read'", "'.': 'write'", ...inline('cannot write with')],
    ['only the system is readable', "':minimal'", "':root'", ...inline('reads the copy')],
    ['denied paths', ", ...denied.map((path) => [path, 'deny'])", '', 'change/copy', 'inside something readable'],
    ['approval_policy', "approval_policy: 'never',", '', ...inline('saved allow rule')],
    ['notify', 'notify: [],', '', ...inline('starts no MCP')],
    ['mcp_servers', 'enabled: false, enabled_tools', 'enabled_tools', ...inline('starts no MCP')],
    ["the project's config", "'untrusted'", "'trusted'", ...inline('starts no MCP')],
    ['the login shell', 'allow_login_shell: false,', '', ...inline('sees no token')],
    ['inherit', "'shell_environment_policy.inherit': 'core',", '', ...inline('sees no token')],
    [
      'include_only',
      "'shell_environment_policy.include_only': [...visibleVariables.split(' '), ...Object.keys(set)],",
      '',
      ...inline('sees no token'),
    ],
    ['AGENTS.md', 'project_doc_max_bytes: 0,', '', ...inline('is offered no')],
    ['skills', "'skills.include_instructions': false,", '', ...inline('is offered no')],
    ['sub-agents', "'agents.enabled': false,", '', ...inline('is offered no')],
    ...features
      .split(' ')
      .map((name) => [`features.${name}`, `  '${name}',`, '', isolation, 'newest.*features switched off']),
  ]),
];

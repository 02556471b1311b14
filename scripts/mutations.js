// Each row: a name, the text to replace, its replacement, and the test file and name that must notice.
const inFile = (group, file, rows) =>
  rows.map(([name, from, to, ...tests]) => ({ name: `${group}: ${name}`, file, from, to, tests }));

const properties = 'gate/judge';
const isolation = 'codex/isolation';
const policy = 'codex/policy';
const rounds = 'review/rounds';
const habits = 'review/habits';
const scenarios = 'gate/scenarios';
const blame = 'gate/blame';
const closing = 'gate/closing';
const coverage = 'coverage/coverage';
const merge = 'findings/merge';
const sight = 'review/sight';
const inline = (name) => [isolation, `inline.*${name}`];
const features =
  'multi_agent multi_agent_v2 goals hooks plugins apps memories shell_snapshot request_permissions_tool use_legacy_landlock';

export const mutations = [
  ...inFile('sight', 'review/sight.ts', [
    ['an omitted file', 'hidden.has(path) ||', '', rounds, 'is not put to it'],
    ['a long lock file', " && reason !== 'lock_file'", '', sight, 'long lock file'],
  ]),
  ...inFile('sight', 'gate/sight.ts', [
    ['a deleted file', " && versionAt(range, 'head', path) !== ABSENT", '', rounds, 'deleting the file'],
    ['an excluded cause', "blame === 'edit' &&", 'false &&', closing],
  ]),
  ...inFile('sight', 'review/prepare.ts', [
    ['the diff only', "'diff' && unjudged.length > 0", "'diff' && false", rounds, 'however far away'],
  ]),
  ...inFile('sight', 'change/texts.ts', [
    ['the gate reads masked text', 'mask(source.text, source.path)', 'source.text', sight, 'no hash in the log'],
  ]),
  ...inFile('sight', 'gate/edited-since.ts', [
    ['the same content', "if (isSameContent(edits.range, record)) return 'unchanged';", '', closing],
    ['a rebase', 'patchKey === record.patchKey', 'false', scenarios],
    ['a rebase of one commit', 'if (!isOnNewBase) return since;', 'return since;', scenarios],
    ['a merge', 'if (hasOnlyMergesSince(range, record)) return [];', '', scenarios],
    ['a hidden edit', '!edits.isHidden(edit.path) ||', 'true ||', closing],
    ['a named file', 'isAddedOrDeleted && isNamed', 'false', closing],
  ]),
  ...inFile('gate', 'review/ask-inline.ts', [
    ['a killed run', 'if (!isOnlyCall) await', 'if (false) await', 'review/parts', 'is killed and'],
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
    ['a blocking finding', 'if (blocking.length > 0)', 'if (false)', properties],
    ['prose', "answer.form !== 'structured'", 'false', properties],
    ['a missing priority', 'priority === null))', 'false))', properties],
    ['an incomplete answer', '!answer.complete', 'false', properties],
    ['incorrect with no finding', 'answer.incorrect &&', 'false &&', properties],
    ['coverage', 'if (coverage instanceof Problem) return verdictOf(coverage);', '', properties],
    ['a finding in doubt', 'doubtful.length > 0', 'false', scenarios, 'guard is taken out'],
    ['content that moved', 'moved.length > 0', 'false', properties],
  ]),
  ...inFile('gate', 'schema/finding.ts', [
    ['the threshold', 'priority <= Number', 'priority < Number', properties],
    ['a P2 in an incorrect patch', 'patch_incorrect ? 2 : 1', '1', 'review/gate'],
  ]),
  ...inFile('gate', 'codex/answers.ts', [
    [
      'the more severe of number and tag',
      'Math.min(...priorities)',
      'Math.max(...priorities)',
      'codex/answers',
      'with priority 3',
    ],
    ['tags in prose', '[...listed, ...findTags(text)]', 'listed', 'codex/verdicts', 'P0: in prose'],
  ]),
  ...inFile('gate', 'coverage/native-output.ts', [
    ['what the native reviewer saw', '!isShown(patch)', 'false', 'codex/verdicts', 'never looks'],
  ]),
  ...inFile('gate', 'gate/settle.ts', [
    ['no fix without an edit', 'refusals.get(id) === undefined', 'true', scenarios],
    ['silence is no fix', "claims.get(id) === 'fixed' && ", '', scenarios],
    ['an unverified run fixes nothing', 'covered ? credible : []', 'credible', scenarios],
    ['no reopening without an edit', '!openIn.some((record) => isSameContent(range, record))', 'true', closing],
    ['asking again about the base', '[...openIn, ...inheritedIn]);', 'openIn);', closing],
    ['a repeat of the base', "earlier !== undefined && blame === 'edit'", 'false', blame],
    ['rewritten code is followed', 'rewritten: idsOf(rewritten)', 'rewritten: []', blame],
  ]),
  ...inFile('verdict', 'gate/latest-verdict.ts', [
    ['it needs an edit', ' && wasEdited(item)', '', closing],
    ['it needs "correct"', '(answer.incorrect ? inIncorrectPatch : inCorrectPatch)', 'inCorrectPatch', closing],
    ['a later objection', 'objected.add(id)', 'id', closing],
  ]),
  ...inFile('gate', 'findings/track.ts', [
    ['a fix can be undone', "containsFix(range, 'head', fix) && ", '', scenarios],
    ['a later verdict replaces an objection', '!overruled.has(record.id) ||', 'true ||', closing],
    ['a verdict is for its own work', 'isInherited || blame.followsFrom(record)', 'true', closing],
    ['content keeps its own objection', '.id) || isSameContent(range, record)', '.id)', closing],
    ['a dismissal in the base is told', '!editsItsFile && !editsItsChange', '!editsItsFile', closing],
  ]),
  ...inFile('blame', 'findings/blame.ts', [
    ['a fix in the base can be undone', 'undoesFix(range, fix)', 'false', scenarios],
    [
      'a finding follows its lines',
      'findWhereAdded(range, report, laterPathsOf(history)) !== undefined',
      'false',
      blame,
    ],
    ['a finding follows its cause', ' || containsCause(record) ||', ' ||', scenarios],
    ['lines in the base', 'if (areLinesInBase(range, history))', 'if (false)', blame],
    ['lines are not the whole edit', "blame !== 'lines' && hasEditOf", 'hasEditOf', blame],
    ['common lines in an earlier commit', 'anchor === null || isGained(anchor.fingerprint)', 'false', blame],
    ['the body of a block', 'fillsBlockOf(range, report));', 'false);', blame],
    ['later sightings', '[first, ...sightings]', '[first]', blame],
    ['an amend', 'if (replacesReviewed(range, record))', 'if (false)', scenarios],
    ['work outside history', '(containsWork(record) || sharesWords', '(sharesWords', blame],
    ['a small rewrite outside history', ' || sharesWords(range, report, path)', '', blame],
  ]),
  ...inFile('blame', 'findings/assign-blame.ts', [
    ['lines of an earlier round', "? 'both' : 'lines'", "? 'lines' : 'lines'", blame],
  ]),
  ...inFile('blame', 'coverage/range.ts', [
    [
      'a finding follows its work',
      'return replacesReviewed(range, record) &&',
      'return false &&',
      habits,
      'follows an amend',
    ],
    ['a detached HEAD is no branch', 'branch === null || ', '', blame],
  ]),
  ...inFile('blame', 'log/lookup.ts', [
    [
      'the lookup has probes',
      '[...probes.keys()].map(keys.findingWithProbe)',
      '[] as string[]',
      habits,
      'lines move to another',
    ],
  ]),
  ...inFile('dismissal', 'findings/dismissals.ts', [
    ['it ends with its lines', 'path === null ||', 'true ||', closing],
    ['it has a priority', '(finding.priority ?? 0) < dismissal.priority', 'false', closing],
    ['it can be reopened', 'reopened.has(dismissal.id)', 'false', closing],
    ['it is for one copy', 'hasSameWholeLines(anchor, file)', 'countWholeLines(anchor.fingerprint, file) > 0', closing],
  ]),
  ...inFile('merge', 'findings/merge.ts', [
    ['the words must agree', 'isSameDefect(report, wording)', 'true', merge],
    ['the most severe wording', 'bySeverity(report, finding) < 0', 'false', merge],
    ['one answer keeps its reports apart', 'separate.add(finding.id);', '', merge],
    ['a dismissal is for its own lines', "'dismissed' ? 0 : 5", "'dismissed' ? 5 : 5", closing],
  ]),
  ...inFile('merge', 'findings/same-defect.ts', [
    ['an exchanged word', 'isExtension && titleOverlap', 'titleOverlap', merge],
    ['a second defect in the title', 'isExtension && titleOverlap >= 0.6', 'isExtension', merge],
  ]),
  ...inFile('fingerprint', 'findings/fingerprint.ts', [
    ['the order of tokens', 'const multiplier = 0x01000193', 'const multiplier = 1', 'findings/fingerprint'],
    ['common words', 'if (!commonWords.has(word)) ', '', 'findings/fingerprint'],
    ['no single word', 'wordsOf(text).length >= 2', 'true', 'findings/anchor'],
  ]),
  ...inFile('fingerprint', 'findings/edit-sample.ts', [
    ['removed lines', 'removed.some(isLost) ||', '', 'findings/edit-sample'],
    ['another file needs most lines', 'gained.length > added.length / 2', 'true', 'findings/edit-sample'],
  ]),
  ...inFile('anchor', 'findings/anchor.ts', [
    ['the nearest copy', ' best = line;', ';', 'findings/anchor'],
    ['lines move to other files', ', ...elsewhere]', ']', 'findings/anchor'],
    ['a move adds nothing', 'total > 0 ?', 'true ?', blame],
  ]),
  ...inFile('fixes', 'findings/line-counts.ts', [
    ['a moved guard', '[...lines, ...pairsOf(lines)]', 'lines', 'findings/fixes'],
    ['a removed line comes back', 'times > most', 'false', 'findings/fixes'],
  ]),
  ...inFile('fixes', 'findings/fixes.ts', [
    ['every file counts', '.every((file) => file[end])', '.some((file) => file[end])', 'findings/fixes'],
    ['a missing record', 'if (isComplete) ', '', 'findings/fixes'],
  ]),
  ...inFile('coverage', 'coverage/coverage.ts', [
    ['a looser exclude', '!excludedThen.has(entry.path)', 'true', 'review/binding', 'a looser run'],
    ['a rename shows no lines', '  distrustRenames(steps, range);', '', habits, 'a reviewed rename of new'],
    ['an incomplete review', '.filter(({ covered }) => covered)', '.slice()', coverage],
  ]),
  ...inFile('coverage', 'coverage/intact.ts', [
    ['a review applies whole', '!intact.delete(record)', 'true', scenarios, 'without the others'],
    ['the chain has the review of a dropped file', 'if (next) chain.add(next.record);', '', coverage],
  ]),
  ...inFile('coverage', 'coverage/gaps.ts', [
    ['an amended version is the start', '=> isSameWork(range, record)', '=> !record', coverage],
    ['later reviews still count', 'route.slice(gapIndex).filter(isReviewed)', '[] as Entry[]', coverage],
  ]),
  ...inFile('gate', 'log/log.ts', [
    ['damage voids coverage', 'covered: false, voidedBy', 'voidedBy', 'log/damage', 'no kind of damage'],
  ]),
  ...inFile('gate', 'review/history.ts', [
    ['a change cannot mark its own files', '!generated.has(path)', 'false', 'change/checkouts', 'as generated'],
  ]),
  ...inFile('sync', 'sync/redact.ts', [
    ['unpushed ids', '.filter(needsStandIn)', '.filter(() => false)', 'sync/privacy', 'rests on'],
    ['old hashes', 'hasUnmaskedHashes(record) ? await', 'false ? await', 'sync/old-formats', 'no hash that covers'],
  ]),
  ...inFile('sync', 'sync/select.ts', [
    ['unpushed records', ': !keptBack.has(id);', ': true;', 'sync/privacy', 'nothing of unpushed'],
    ['needed records', 'keptBack.delete(id)', 'void id', 'sync/privacy', 'still has'],
  ]),
  ...inFile('gate', 'publish/discussion.ts', [
    ['only writers dismiss', 'if (!writers.get(author.name)) continue;', '', 'forges/publish', 'github.*only a writer'],
  ]),
  ...inFile('isolation', 'publish/review.ts', [
    ["the forge's token", 'withoutForgeTokens(context.env)', 'context.env', 'forges/publish', 'never gets the token'],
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
    ['tools that never arrived', '!lines.includes(listed)', 'false', 'file-tools/review', 'drops our server'],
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

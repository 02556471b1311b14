// A team's repository on a forge, whose jobs each get a fresh clone and an empty state folder.
import { keygen } from '../../lib/commands/keygen.js';
import { forgeToken, startForge } from './forge.js';
import { setUp } from './setup.js';

export const keys = keygen();
export const signers = `[signers]\nci = "${keys.public_key}"\n`;

export async function startTeam(kind, { config = signers, files = {} } = {}) {
  const world = await setUp({ files: { 'app.js': 'one\n', '.codex-review.toml': config, ...files } });
  const forge = await startForge(world, kind);
  const push = (edits, branch = forge.request.branch) => {
    world.commit(edits);
    world.git('push', '-qf', 'origin', `HEAD:${branch.startsWith('refs/') ? '' : 'refs/heads/'}${branch}`);
    return world.git('rev-parse', 'HEAD');
  };

  let jobs = 0;
  const checkOut = (password) => {
    const runner = world.clone(`job${++jobs}`);
    runner.git('remote', 'set-head', 'origin', '--delete');
    runner.git('remote', 'set-url', 'origin', `${forge.url.replace('//', `//${password}`)}/team/project.git`);
    return runner;
  };

  /** Runs the action's step with the template's inputs. */
  const github = async (name = 'pull_request_target', event = {}, env = {}) => {
    const runner = checkOut('');
    const [eventFile, outputs] = [`${runner.root}.json`, `${runner.root}.outputs`];
    runner.write({ [eventFile]: JSON.stringify(githubEvent(forge, name, event)), [outputs]: '' });
    const variables = {
      ...forge.env,
      GITHUB_SERVER_URL: forge.url,
      GITHUB_REF: 'refs/heads/main',
      GITHUB_SHA: runner.git('rev-parse', 'HEAD'),
      GITHUB_EVENT_NAME: name,
      GITHUB_EVENT_PATH: eventFile,
      GITHUB_OUTPUT: outputs,
      GITHUB_JOB: 'codex-review',
      GITHUB_RUN_ID: String(jobs),
      GITHUB_WORKFLOW_REF: 'team/project/.github/workflows/review.yml@refs/heads/main',
      INPUT_PUBLISH: 'true',
      INPUT_SYNC: 'true',
      INPUT_COMMIT_STATUS: 'true',
      CODEX_REVIEW_SIGNING_KEY: config.includes('[signers]') ? keys.private_key : '',
      ...env,
    };
    const [calls, statuses] = [world.model.requests.length, forge.statuses.length];
    const { exitCode, stdout, stderr } = await runner.cli(['(action)'], { env: variables });
    const { state } = forge.statuses.slice(statuses).at(-1) ?? {};
    return {
      exitCode,
      state,
      paid: world.model.requests.length > calls,
      log: stdout + stderr,
      outputs: runner.read(outputs),
    };
  };

  const gitlab = async (env = {}) => {
    const runner = checkOut('gitlab-ci-token:job-token@');
    const commit = env.CI_COMMIT_SHA ?? forge.head();
    runner.git('checkout', '-q', '--detach', commit);
    const calls = world.model.requests.length;
    const variables = { ...gitlabVariables(forge), CI_COMMIT_SHA: commit, ...env };
    const result = await runner.json(['ci', '--publish', '--sync'], { env: variables });
    return { ...result, paid: world.model.requests.length > calls };
  };
  return { world, forge, push, github, gitlab };
}

export function githubEvent(forge, name, { by = 'writer', ...fields } = {}) {
  const event = { repository: { default_branch: 'main' }, sender: { id: forge.users[by], login: by } };
  if (name === 'issue_comment') event.issue = { number: 7, pull_request: {} };
  if (name.startsWith('pull_request'))
    event.pull_request = {
      number: 7,
      head: { sha: forge.head(), ref: 'feature' },
      base: { ref: forge.request.target },
    };
  return { ...event, ...fields };
}

export function gitlabVariables(forge) {
  return {
    ...forge.env,
    GITLAB_TOKEN: forgeToken,
    CI_SERVER_URL: forge.url,
    CI_DEFAULT_BRANCH: 'main',
    CI_PIPELINE_SOURCE: 'merge_request_event',
    CI_MERGE_REQUEST_SOURCE_BRANCH_NAME: 'feature',
    CI_JOB_NAME: 'codex-review',
  };
}

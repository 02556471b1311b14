// The build keeps this file in a bundle of its own, so that only a run that publishes loads the clients.
export { MergeRequestDiscussions, MergeRequestNotes, MergeRequests, ProjectMembers, Users } from '@gitbeaker/core';
export { createRequesterFn } from '@gitbeaker/requester-utils';
export { Octokit } from '@octokit/core';
export { paginateRest } from '@octokit/plugin-paginate-rest';

// The packages that only the slow suite needs. They are outside test/, so a plain import would not find them.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { projectRoot } from './world.js';

const folder = join(projectRoot, 'tools/full-suite');

export const requireTool = createRequire(join(folder, 'package.json'));

export const toolPath = (program) => join(folder, 'node_modules/.bin', program);

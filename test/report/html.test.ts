// @module-tag slow
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { launchBrowser } from '../support/browser.js';
import { testWith } from '../support/programs.js';
import { setUp, token } from '../support/setup.js';
import { filler } from '../support/world.js';

testWith('chromium')(
  'the page shows lines, rounds, omissions and cost, loads nothing, and fits a phone in both schemes',
  async () => {
    const world = await setUp();
    const markup = `</td><script>document.title = 'ran'</script><img src="${world.model.url}/x"> ${token} ${'w'.repeat(200)}`;
    world.write({
      'a.js': `${filler(900)}use(BUG_first);\n`,
      '<b>.js': `before\n${markup} BUG_second\n`,
      'prod.env': 'x',
    });
    await world.review();
    world.write({ 'a.js': filler(900) });
    const file = join(world.dir, 'report.html');
    expect((await world.cli(['review', '--format', 'html', '--output', file])).exitCode).toBe(1);
    expect(world.read(file)).not.toContain(token);

    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const backgrounds = [];
    for (const colorScheme of ['light', 'dark']) {
      const page = await browser.newPage({ colorScheme, viewport: { width: 360, height: 700 } });
      const requests = [];
      page.on('request', (request) => requests.push(request.url()));
      await page.goto(pathToFileURL(file).href);
      expect([requests.length, await page.locator('script, img').count()]).toEqual([1, 0]);
      expect(await page.innerText('h1')).toBe('FAIL (1 critical finding)');
      expect(await page.innerText('.pointed')).toMatch(/^2\s+\+<\/td><script>.*BUG_second/s);
      expect(await page.innerText('body')).toMatch(/prod.env.*Est. cost.*Rounds.*New: P1 BUG_.*Fixed: P1 BUG_first/s);
      expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
      backgrounds.push(await page.evaluate('getComputedStyle(document.body).backgroundColor'));
    }
    expect(backgrounds).toEqual(['rgb(246, 247, 249)', 'rgb(16, 20, 25)']);
  },
);

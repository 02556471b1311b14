import which from 'which';
import { requireTool } from './full-suite.js';

export function launchBrowser() {
  const { chromium } = requireTool('playwright-core');
  const args = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'];
  return chromium.launch({ executablePath: which.sync('chromium'), args });
}

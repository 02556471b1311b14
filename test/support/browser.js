import { chromium } from 'playwright-core';
import which from 'which';

export function launchBrowser() {
  const args = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'];
  return chromium.launch({ executablePath: which.sync('chromium'), args });
}

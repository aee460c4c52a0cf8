import { readFileSync } from 'node:fs';

/** This process's peak resident memory. On Linux, `maxRSS` would include the parent's at the time of the fork. */
export function peakMb() {
  if (process.platform !== 'linux') return process.resourceUsage().maxRSS / 1024;
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1]) / 1024;
}

if (process.env.REPORT_PEAK_MB) process.on('exit', () => console.error(peakMb()));

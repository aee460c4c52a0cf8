import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Starts a program. `done` gives its exit code and output. */
export function start(command, args, { env = {}, input, cwd } = {}) {
  const child = spawn(command, args, { cwd, env: { ...process.env, ...env } });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  child.stdin.on('error', () => {});
  if (input !== null) child.stdin.end(input);
  const done = once(child, 'close').then(([code]) => ({
    ...output,
    code,
    get json() {
      return JSON.parse(output.stdout);
    },
  }));
  return { child, done, output };
}

export const startCli = (args, options) =>
  start(
    process.execPath,
    ['--conditions=company-replica-source', 'bin/company-replica.ts', ...args],
    options,
  );

export const cli = (args, options) => startCli(args, options).done;

/** A folder that goes when the file's tests are over. */
export function useScratch() {
  const folder = mkdtempSync(join(tmpdir(), 'company-replica-'));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  const path = (name) => join(folder, name);
  return {
    path,
    write(name, content) {
      writeFileSync(path(name), content);
      return path(name);
    },
  };
}

export async function until(condition) {
  for (let tries = 0; !(await condition()); tries++) {
    if (tries > 3000) throw new Error(`Gave up waiting for ${condition}`);
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
}

/** Puts a batch through a bundle in a Node process that has nothing but `env`, as Lambda would. */
export function invokeBundle(folder, event, env) {
  const runtime = `
    import { json } from 'node:stream/consumers';
    const { handler } = await import('./index.mjs');
    const result = await handler(await json(process.stdin), { awsRequestId: 'r', getRemainingTimeInMillis: () => 30000 });
    console.error(JSON.stringify(result));`;
  const cleared = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
  return start(process.execPath, ['--input-type=module', '--eval', runtime], {
    cwd: folder,
    env: { ...cleared, ...env },
    input: JSON.stringify(event),
  });
}

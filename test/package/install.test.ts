import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { CLUSTER } from '../support/cdk.ts';
import { start, useScratch } from '../support/process.ts';

const scratch = useScratch();
const TEN_MINUTES = 600_000;
const { devDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

// A user's shell has neither this checkout's tools on its path nor npm's variables.
const env = {
  ...Object.fromEntries(
    Object.keys(process.env).flatMap((name) => (/^npm_/.test(name) ? [[name, undefined]] : [])),
  ),
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !folder.includes('node_modules'))
    .join(delimiter),
};

async function run(cwd, command, ...args) {
  const { code, stdout, stderr } = await start(command, args, { cwd, env }).done;
  if (code !== 0) throw new Error(`${command} ${args.join(' ')}\n${stdout}\n${stderr}`);
  return stdout;
}

async function newProject(name, ...packages) {
  const folder = scratch.path(name);
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{ "private": true, "type": "module" }');
  await run(folder, 'npm', 'install', '--prefer-offline', ...packages);
  return folder;
}

const SOURCES = {
  async tarball() {
    await run('.', 'npm', 'pack', '--pack-destination', scratch.path(''));
    return scratch.path(readdirSync(scratch.path('')).find((name) => name.endsWith('.tgz')));
  },
  /** A repository of the working tree, so that uncommitted changes are tested too. */
  async git() {
    const repository = scratch.path('repository');
    const files = (await run('.', 'git', 'ls-files', '--cached', '--others', '--exclude-standard'))
      .trim()
      .split('\n');
    for (const file of files.filter((name) => existsSync(name))) cpSync(file, join(repository, file));
    await run(
      repository,
      'sh',
      '-c',
      'git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm test',
    );
    return `git+file://${repository}`;
  },
};

let node20;
beforeAll(async () => {
  // The oldest Node that the package supports, from the same npm packages that give the checkout its own.
  const binary = `node-${process.platform === 'darwin' && process.arch === 'arm64' ? 'bin-' : ''}${process.platform}-${process.arch}`;
  node20 = join(await newProject('node20', `${binary}@20.19.0`), 'node_modules', binary, 'bin/node');
}, TEN_MINUTES);

describe.each(Object.keys(SOURCES))('installed from a %s', (source) => {
  let project;
  beforeAll(async () => {
    project = await newProject(source, await SOURCES[source]());
  }, TEN_MINUTES);

  it('brings neither CDK nor a node binary', () => {
    expect(
      ['aws-cdk-lib', 'node', '.bin/node'].filter((name) => existsSync(join(project, 'node_modules', name))),
    ).toEqual([]);
  });

  it('runs a file through npx, and on Node 20.19 and 24', async () => {
    const args = ['run', 'node_modules/company-replica/examples/companies/events.jsonl', '--json'];
    for (const command of [
      ['npx', 'company-replica'],
      [node20, 'node_modules/.bin/company-replica'],
      [process.execPath, 'node_modules/.bin/company-replica'],
    ]) {
      const { stdout, stderr } = await start(command[0], [command[1], ...args], { cwd: project, env }).done;

      expect([JSON.parse(stdout).rows.length, stderr]).toEqual([3, '']);
    }
  });

  it('has a reader that loads without CDK, also from CommonJS', async () => {
    expect(
      await run(
        project,
        node20,
        '--input-type=commonjs',
        '-p',
        "typeof require('company-replica/reader').createCompanyReader",
      ),
    ).toBe('function\n');
  });

  it(
    "synthesises and type-checks in a user's CDK app",
    async () => {
      const versions = ['aws-cdk-lib', 'constructs', '@types/node'].map(
        (name) => `${name}@${devDependencies[name]}`,
      );
      await run(project, 'npm', 'install', '--prefer-offline', ...versions);
      cpSync('examples/journals', join(project, 'journals'), { recursive: true });
      const app = `
        import { App, Stack } from 'aws-cdk-lib';
        import { CompanyReplica } from 'company-replica';
        const app = new App({ outdir: 'out' });
        new CompanyReplica(new Stack(app, 'Feed'), 'Companies', { clusterArn: '${CLUSTER}' });`;
      writeFileSync(join(project, 'app.js'), `${app} app.synth();`);
      writeFileSync(
        join(project, 'app.ts'),
        `${app} import { JournalsStack } from './journals/stack.ts'; new JournalsStack(app, 'Journals', { clusterArn: '${CLUSTER}' }); app.synth();`,
      );

      await run(project, node20, 'app.js');
      await run(project, process.execPath, 'app.ts');
      await run(
        project,
        resolve('node_modules/.bin/tsc'),
        ...'app.ts --noEmit --strict --skipLibCheck --module nodenext --types node --allowImportingTsExtensions'.split(
          ' ',
        ),
      );
      const assets = readdirSync(join(project, 'out')).filter((name) =>
        existsSync(join(project, 'out', name, 'index.mjs')),
      );
      const outcomes = await run(
        project,
        process.execPath,
        'node_modules/.bin/company-replica',
        'run',
        'journals/events.jsonl',
        '--replica',
        'journals/replica.ts',
      );

      expect(assets).toHaveLength(2);
      expect(outcomes).toContain('skipped-existing');
    },
    TEN_MINUTES,
  );
});

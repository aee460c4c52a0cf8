import { spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { isolateProcess } from '../lib/local/environment.ts';

// With no credentials in sight, the CDK command line has nobody to ask which account this is.
isolateProcess({ NODE_OPTIONS: '--conditions=company-replica-source' });
const cdk = createRequire(import.meta.url).resolve('aws-cdk/bin/cdk');
const flags = ['--no-notices', '--no-lookups', ...process.argv.slice(2)];
process.exitCode = spawnSync(process.execPath, [cdk, 'synth', ...flags], { stdio: 'inherit' }).status ?? 1;

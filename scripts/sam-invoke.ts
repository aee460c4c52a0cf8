/** Runs the synthesised function under `sam local invoke`, against the local services. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import company from '../lambda/company/replica.ts';
import { isolateProcess } from '../lib/local/environment.ts';
import { createResources } from '../lib/local/resources.ts';
import { startServers } from '../lib/local/servers.ts';

const command = new Command('npm run sam --')
  .argument('[event]', 'a Lambda MSK event', 'examples/companies/msk-upsert.json')
  .option('--template <file>', 'what npm run synth wrote', 'cdk.out/CompanyReplica.template.json')
  .parse();
const [event] = command.processedArgs;
const { template } = command.opts();
if (!existsSync(template)) command.error(`${template} does not exist. Run npm run synth first.`);

const resources: Record<string, { Type: string; Properties: { Environment: { Variables: object } } }> =
  JSON.parse(readFileSync(template, 'utf8')).Resources;
const [logicalId, consumer] =
  Object.entries(resources).find(
    ([id, { Type }]) => Type === 'AWS::Lambda::Function' && id.includes('Consumer'),
  ) ?? command.error(`${template} has no consumer function.`);

isolateProcess();
const servers = await startServers();
try {
  const { env } = await createResources(servers, company);
  isolateProcess({ ...env, SAM_CLI_TELEMETRY: '0' });

  // On Linux the container shares our network. Docker Desktop reaches our loopback under another name.
  const isLinux = process.platform === 'linux';
  const local: Record<string, string> = { ...env, OTEL_EXPORTER_OTLP_ENDPOINT: '' };
  const overrides = Object.entries(local)
    .filter(([name]) => name in consumer.Properties.Environment.Variables)
    .map(([name, value]) => [name, isLinux ? value : value.replace('//127.0.0.1', '//host.docker.internal')]);
  const variables = join(template, '..', 'sam-env.json');
  writeFileSync(variables, JSON.stringify({ [logicalId]: Object.fromEntries(overrides) }));

  const flags = ['--template', template, '--event', event, '--env-vars', variables];
  const network = isLinux ? ['--docker-network', 'host'] : [];
  const sam = spawn('sam', ['local', 'invoke', logicalId, ...flags, ...network], { stdio: 'inherit' });
  [process.exitCode] = await once(sam, 'exit').catch(() =>
    command.error("Can't run sam. Install the SAM CLI and Docker."),
  );
} finally {
  await servers.stop();
}

/** Stands in for Lambda: loads a bundle, then times the batches that it is sent. */
import { peakMb } from './memory.mjs';

const [bundle] = process.argv.slice(2);
const started = performance.now();
const { handler } = await import(bundle);
process.send({ loadMs: performance.now() - started });

const context = { awsRequestId: crypto.randomUUID(), getRemainingTimeInMillis: () => 300_000 };

process.on('message', async (batches) => {
  const [start, cpu] = [performance.now(), process.cpuUsage()];
  for (const json of batches) await handler(JSON.parse(json), context);
  const { user, system } = process.cpuUsage(cpu);
  process.send({
    ms: performance.now() - start,
    cpuMs: (user + system) / 1000,
    peakMb: peakMb(),
  });
});
process.on('disconnect', () => process.exit());
